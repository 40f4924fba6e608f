"""The bit-true model of the core, in int64 NumPy."""
