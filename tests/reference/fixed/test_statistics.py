import math
from functools import partial

import numpy as np
import pytest

import bandtrack
from bandtrack import Box, InputError
from bandtrack.bands import statistics
from bandtrack.bands.selection import STRATEGIES, BandSelector
from bandtrack.bands.sums import LOG_BITS
from bandtrack.fixed import statistics as fixed
from bandtrack.frame import Frame
from bandtrack.synthetic import generate


@pytest.mark.parametrize("count", [1, 2, 255, 256, 257, 300, 513, 5000, 131072, 2**21])
def test_n_log_n_is_within_a_thousandth_of_a_bit_a_pixel(count):
    found = fixed.n_log_n(np.array([0, count])) / 2**LOG_BITS
    assert found == pytest.approx(count * math.log2(count), abs=count / 1000)


@pytest.mark.parametrize("scale", [0.05, 1, 60, 0.001])
@pytest.mark.parametrize("mean_bits", [2, 6, 8])
def test_the_error_bounds_against_float(scale, mean_bits):
    clip = generate(mean_bits, size=(128, 96))
    cube = clip[0] * scale if scale < 0.01 else np.rint(clip[0] * float(scale)).astype(np.uint16)
    frame, box = Frame.of(cube), Box(*clip.truth[0])
    exact = statistics.measure(frame, box)
    found = fixed.measure(frame, box, partial(fixed.band_sums, mean_bits=mean_bits))
    assert found.contrast == pytest.approx(exact.contrast, rel=0.02)
    assert (np.abs(found.difference - exact.difference) < 0.5 + 0.05 * exact.contrast).all()
    loss = exact.entropy - found.entropy
    assert -0.01 < loss.min() <= loss.max() < 0.01 + (8 - mean_bits) * math.log10(2)


@pytest.mark.parametrize("name", ["kangaroo", "dark-ball"])
def test_real_frames_get_the_same_bands_as_in_float(data, name):
    sequence = bandtrack.open_sequence(data / "hot" / name)
    seen = [(Frame.of(sequence[i]), Box(*sequence.truth[i])) for i in range(min(5, len(sequence)))]
    exact = [statistics.measure(*pair) for pair in seen]
    found = [fixed.measure(*pair) for pair in seen]
    for a, b in zip(exact, found, strict=True):
        assert b.contrast == pytest.approx(a.contrast, rel=0.002)
        assert b.entropy == pytest.approx(a.entropy, abs=0.03)
        assert b.difference == pytest.approx(a.difference, abs=2)
    for method in STRATEGIES:
        assert choices(method, seen, found) == choices(method, seen, exact)


def choices(method, seen, measured):
    replay = iter(measured)
    selector = BandSelector(method, measure=lambda frame, box: next(replay))
    return [(selector.observe(*pair), selector.bands) for pair in seen]


def test_a_frame_past_the_line_buffer_is_refused():
    with pytest.raises(InputError, match="4096 pixels a side"):
        fixed.measure(Frame.of(np.zeros((2, 4097, 4), np.uint16)), Box(0, 0, 2, 2))
