"""The command line: a thin layer over the Python functions.

Each command imports its work inside its function, so that `--help` starts at once.
"""
