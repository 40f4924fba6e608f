import numpy as np
import pytest

from bandtrack.percentiles import percentiles


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float64])
@pytest.mark.parametrize("shape", [(1,), (2, 1), (777,), (300, 16)])
def test_they_are_numpys(dtype, shape):
    samples = np.random.default_rng(0).uniform(0, 255, shape).astype(dtype)
    given, percents = samples.copy(), [0, 1, 50, 99, 100]
    assert np.allclose(percentiles(samples, percents), np.percentile(samples, percents, axis=0))
    assert np.array_equal(samples, given)
