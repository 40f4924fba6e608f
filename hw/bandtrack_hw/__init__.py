"""The tracker core and its blocks, in Amaranth."""
