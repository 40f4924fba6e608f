"""The core's programming model: its register map and the sequence that drives it."""
