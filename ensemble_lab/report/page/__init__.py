"""`report.html`: the whole report as one page that needs no network and no other file."""
