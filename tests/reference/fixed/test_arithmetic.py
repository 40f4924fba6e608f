"""Rounding and saturation against fxpmath, and the FFT against SciPy."""

import numpy as np
import pytest
import scipy.fft
from fxpmath import Fxp

from bandtrack.fixed.arithmetic import Clamp, multiply, round_shift, saturate
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.fft import transform, twiddles


def requantised(values, bits, width, rounding):
    return Fxp(values / 2**bits, True, width, 0, rounding=rounding, overflow="saturate").val


@pytest.mark.parametrize("bits", [0, 1, 5, 12])
@pytest.mark.parametrize("width", [10, 18])
def test_rounding_and_saturation_agree_with_fxpmath(bits, width):
    rng, limit = np.random.default_rng(bits), 1 << (width - 1 + bits)
    edges = np.add.outer([-limit, 0, limit], np.arange(-5, 6) * max(2**bits // 2, 1))
    values = np.concatenate([rng.integers(-2 * limit, 2 * limit, 2000), edges.ravel()])
    found = saturate(round_shift(values, bits), width)
    # fxpmath's own nearest sends halves to even, and ours sends them up.
    half = 2 * (values % 2**bits) == 2**bits
    nearest, up = (requantised(values, bits, width, mode) for mode in ("around", "ceil"))
    assert np.array_equal(found, np.where(half, up, nearest))
    assert half.any() == bool(bits)

    clamp = Clamp(width)
    assert np.array_equal(clamp(round_shift(values, bits)), found)
    unlimited = np.where(
        half, *(requantised(values, bits, 40, mode) for mode in ("ceil", "around"))
    )
    assert clamp.count == np.count_nonzero(unlimited != found) > 500


def test_complex_products_are_exact():
    a, b = np.random.default_rng(0).integers(-(2**23), 2**23, (2, 2, 100))
    product = (a[0] + 1j * a[1]) * (b[0] + 1j * b[1])
    assert np.array_equal(multiply(a, b), [product.real, product.imag])


def oracle_transform(values, config):
    """The same butterflies, by recursion, with fxpmath doing each rounding and clamp."""

    def lines(x, stage):
        points = x.shape[-1]
        if points == 1:
            return x
        cosine, sine = twiddles(points, config.twiddle_fraction)[:, : points // 2]
        a, b = np.split(x, 2, axis=-1)
        out = np.empty_like(x)
        turned = (a - b) * (cosine - 1j * sine) / 2**config.twiddle_fraction
        for first, half in enumerate((a + b, turned)):
            real, imaginary = (
                requantised(part, 1 - stage % 2, config.word_bits, "around")
                for part in (half.real, half.imag)
            )
            out[..., first::2] = lines(real + 1j * imaginary, stage + 1)
        return out

    return lines(lines(values, 0).T, config.grid.bit_length() - 1)


@pytest.mark.parametrize("headroom", [0, 4])
def test_each_butterfly_rounds_and_clamps_as_fxpmath_does(headroom):
    config = CoreConfig(grid=8, word_bits=12, twiddle_bits=9)
    limit, clamp = 2 ** (11 - headroom), Clamp(12)
    maps = np.random.default_rng(0).integers(-limit, limit, (2, 8, 8))
    expected = oracle_transform(maps[0] + 1j * maps[1], config)
    assert np.array_equal(transform(maps, config, clamp), [expected.real, expected.imag])
    assert bool(clamp.count) == (headroom == 0)


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("grid", [8, 16, 32])
@pytest.mark.parametrize("bits", [12, 18])
def test_the_fft_is_within_eight_places_of_scipy_and_has_no_bias(inverse, grid, bits):
    config = CoreConfig(grid=grid, word_bits=bits, twiddle_bits=bits)
    limit, clamp = 2 ** (bits - 4), Clamp(bits)
    maps = np.random.default_rng(grid).integers(-limit, limit, (2, 8, grid, grid))
    tone = limit / grid * np.exp(2j * np.pi * np.add.outer(*[np.arange(grid) * 2.3 / grid] * 2))
    maps[:, :3] = 0
    maps[0, 0, 1, 2], maps[1, 1], maps[:, 2] = 4 * limit, limit // grid, (tone.real, tone.imag)
    oracle = scipy.fft.ifft2 if inverse else scipy.fft.fft2
    exact = oracle(maps[0] + 1j * maps[1], norm="ortho").swapaxes(1, 2)
    error = transform(maps, config, clamp, inverse) - np.stack([exact.real, exact.imag])
    assert not clamp.count
    assert abs(error).max() < 8
    assert np.sqrt(np.mean(error**2)) < 1
    assert abs(error.mean()) < 0.06
