# The comparison table, figures and report.html.
full: true
# null follows from what was swept. See docs/reports.md.
rows: null
columns: null
metric: null
baseline: null
figures: null
margin: null  # The smallest difference that matters.
labels: null
