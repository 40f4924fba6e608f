"""The stages of `paper-fpga` in integers. They have no RTL."""
