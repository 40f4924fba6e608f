"""cocotb benches, one module a block. `bandtrack_sim.runner.run_bench` runs them."""
