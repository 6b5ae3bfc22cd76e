# Runs of whole dates.
_target_: ensemble_lab.models.samplers.blocks
block_dates: null  # dates in a run; null chooses from the labels' length
