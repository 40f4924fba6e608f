"""Choosing a tracker and running it over a sequence."""
