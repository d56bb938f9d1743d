"""The `warpcluster` command."""

from warpcluster.cli.program import main

__all__ = ["main"]
