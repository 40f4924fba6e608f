"""The cell features of `fast`."""
