"""Float against fixed point against RTL, stage by stage and end to end."""
