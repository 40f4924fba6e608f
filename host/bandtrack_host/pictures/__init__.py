"""Overlays, animations and plots of a track."""
