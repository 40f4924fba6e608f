"""Turns pure Python functions into graphs of arithmetic, which the core's control unit can run."""
