"""Runs, comparisons and sweeps on data sets, and the folders that hold their results."""
