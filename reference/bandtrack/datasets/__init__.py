"""Data sets: the sequences under a folder, in the layouts of the benchmarks."""
