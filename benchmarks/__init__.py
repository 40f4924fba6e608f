"""Measurements of the product beside its peers. `python -m benchmarks` runs them."""

# These must be in the environment before NumPy loads.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
