"""Trackers over whole data sets: finding the sequences, running, comparing and reporting."""
