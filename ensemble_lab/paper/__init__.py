"""The paper: every experiment's tables and figures, an index, and the sources beside our runs."""
