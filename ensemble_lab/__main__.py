"""`python -m ensemble_lab` is `ensemble-lab`."""

import sys

from ensemble_lab.cli import main

if __name__ == "__main__":
    sys.exit(main())
