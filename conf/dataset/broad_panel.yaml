# factor_panel with enough stocks for deciles, and a signal nearer to that of real ones
defaults:
  - factor_panel

n_assets: 250
n_dates: 180
signal: 0.1
