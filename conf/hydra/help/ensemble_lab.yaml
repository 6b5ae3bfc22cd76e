# The text of `ensemble-lab --help`.
app_name: ensemble-lab
template: |
  Fast, leak-free sweeps for studying tree ensembles on financial data.

  Run one cell, a grid (-m) or an experiment:
    ensemble-lab dataset=lending_club estimator=random_forest weighting=accuracy
    ensemble-lab -m estimator=tree,xgboost estimator.max_depth=1,3,5 seed=0,1,2
    ensemble-lab -m experiment=depth_vs_auc
    ensemble-lab dataset=file dataset.path=loans.csv dataset.target=default
  Add dry_run=true to see the plan, or hydra/launcher=submitit_slurm to use a cluster.

  Commands:
    list [GROUP]                 what can be chosen, with a line on each
    status RUN                   how far a run has come
    report RUN... [report.K=V]   collect a run, draw its report again, or merge runs
    verify RUN [--cells N]       recompute some cells and compare the bits
    fit RUN --to MODEL           refit the winner on all labelled rows, and save it
    predict MODEL FILE --to CSV  forecast new rows with a saved model
    paper [DIR]                  run the experiments and write the paper

  Groups (choose with GROUP=OPTION, and set options with GROUP.KEY=VALUE):
  $APP_CONFIG_GROUPS
  The config so far:
  $CONFIG
  --cfg job shows the config alone, --config-dir DIR adds configs of your own (./conf and
  ./experiments are found without it), and --hydra-help lists Hydra's other flags.
