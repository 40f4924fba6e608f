"""The control unit: `bandtrack.trackers.fast.control`, compiled for a small processor."""
