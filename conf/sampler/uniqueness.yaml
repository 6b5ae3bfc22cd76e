# A bootstrap shrunk by the labels' mean uniqueness.
_target_: ensemble_lab.models.samplers.uniqueness
