"""What lets the core run alone: the order of its work, and its traffic with the workspace."""
