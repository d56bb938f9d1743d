"""Tests of the CUDA backend, and the three ways of running them without a GPU."""
