# The sequential bootstrap, which avoids labels that overlap earlier draws.
_target_: ensemble_lab.models.samplers.sequential
