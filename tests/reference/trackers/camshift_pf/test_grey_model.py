import numpy as np
import pytest

from bandtrack.trackers.camshift_pf.grey_model import fit, forecast


@pytest.mark.parametrize(
    ("first", "step", "expected"),
    [
        (100, 4, (-0.0364, 98.5485, 120.3522, 120.6947)),
        (2, 4, (-0.3261, 5.1522, 25.2904, 36.6569)),
        (1002, 4, (-0.0040, 1000.0593, 1022.0382, 1022.0704)),
        (50, 0, (0, 50, 50, 50)),
    ],
)
def test_known_series(first, step, expected):
    series = first + step * np.arange(5.0)
    found = *fit(series), forecast(series, first), forecast(series, series.mean())
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_steady_growth_is_forecast_far_ahead():
    series = 300 * 1.01 ** np.arange(30)
    assert forecast(series[:10], series[0], steps=20) == pytest.approx(series[-1], rel=1e-4)
