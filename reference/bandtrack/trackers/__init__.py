"""The trackers, each built from the shared stages."""
