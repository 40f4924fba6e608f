"""The tracker on the core: on a board, or on the RTL in simulation."""
