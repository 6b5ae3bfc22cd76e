"""Where fits run: on this machine's cores, or through submitit."""
