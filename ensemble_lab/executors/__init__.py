"""Where jobs run: on this machine's cores, or through submitit."""

# An executor hands out the cores itself, so numerical libraries must not start pools of their own.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
