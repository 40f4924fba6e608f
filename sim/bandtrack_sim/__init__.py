"""Benches, the Verilator harness and the simulated board."""
