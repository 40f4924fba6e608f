"""Board data, resource reports and the Vivado build."""
