"""From overrides to cells, to shared fits, to a run folder."""

# The sweep hands out the cores itself, so numerical libraries must not start pools of their own.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
