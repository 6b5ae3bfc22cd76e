# Refit through time, hold the best-scored assets, and compare with holding them all.
_target_: ensemble_lab.studies.backtest.Backtest
rule: top  # top, above_zero, above_median, above_mean or long_short.
size: 0.2  # For top and long_short: a share of the assets, or a count.
ties: shared  # shared divides the last places among tied assets; strict leaves them out.
weights: null  # A column, such as market value, to weight holdings and the benchmark by.
hold: 1  # Dates for which each portfolio is kept; those that overlap are averaged.
delay: 0  # Dates between a score and its trade.
side: null  # For meta-labels: the column with each trade's direction, or long or short.

cost: 0.0  # Per unit of turnover: 0.001 is 10 basis points on each purchase and sale.
missing_return: 0.0  # Assumed after an asset's last price.
carry: null  # Dates for which a position without a price keeps its capital; null is 100 days.

window: null  # Dates to train on; null lets the training set expand.
refit: 1  # Dates between fits.
start: null  # The first date to trade; null waits for `warmup` dates of ended labels.
warmup: 24
end: null  # The last date to trade.

quantiles: 10  # Portfolios in the table of assets sorted by score.
subperiods: null  # null gives results by calendar year; a count, by equal runs of dates.
factors: null  # A file from Kenneth French's data library, for alpha and betas.
periods_per_year: null  # null infers it from the dates.
keep_scores: false  # Also write every asset's score on every date to tables/scores.csv.
