"""From the patch to projected, windowed cell features."""
