# Runs of whole dates.
_target_: ensemble_lab.ensembles.sampling.blocks
block_dates: null  # dates in a run; null chooses from the labels' length
