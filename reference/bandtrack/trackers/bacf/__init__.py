"""`bacf`, `paper` and `paper-fpga`: background-aware correlation filters."""
