"""The public functions: each checks its input, picks a backend and calls an algorithm."""
