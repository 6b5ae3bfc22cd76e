"""Where jobs run: on this machine's cores, or through submitit."""
