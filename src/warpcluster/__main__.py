"""`python -m warpcluster` is the `warpcluster` command."""

import sys

from warpcluster.cli import main

if __name__ == "__main__":
    sys.exit(main())
