"""Cell features of a resampled patch."""
