"""Spectra, filters and textures."""

from dataclasses import dataclass

import cv2
import numpy as np

from bandtrack.arrays import Array, Floats

# The first and last centre wavelengths of the three HOT cameras, in nanometres.
RANGES = {16: (470.0, 620.0), 25: (665.0, 960.0), 15: (600.0, 850.0)}
WHITE_COUNTS = 520.0  # a white surface through the best filter
WEAKEST_FILTER = 0.25  # real HOT frames have bands a third as bright as others
TINT_BANDS = 3
TINT_DEPTH = (0.2, 0.35)  # about that of a pigment's absorption feature


@dataclass(frozen=True)
class Camera:
    """Each band's centre wavelength, and its reading of a white surface."""

    wavelengths: Floats
    white: Floats

    @classmethod
    def random(cls, rng: np.random.Generator, bands: int) -> "Camera":
        """Sensitivity follows a smooth curve, and single filters stray well off it."""
        curve = smooth_curve(rng, bands) + 0.35 * rng.normal(size=bands)
        weakness = (curve - curve.min()) / np.ptp(curve)
        return cls(np.linspace(*RANGES[bands], bands), WHITE_COUNTS * WEAKEST_FILTER**weakness)

    def reflectance(self, rng: np.random.Generator) -> Floats:
        """A smooth spectrum between 0 and 1."""
        logit = rng.normal(-0.5, 0.55) + 0.45 * smooth_curve(rng, len(self.white))
        spectrum: Floats = 1 / (1 + np.exp(-logit))
        return spectrum

    def surface(
        self, rng: np.random.Generator, size: tuple[int, int], materials: int, patch: float
    ) -> Floats:
        """Counts from a patchwork of grainy materials, in patches about `patch` pixels across."""
        claims = np.stack([fractal(rng, size, patch) for _ in range(materials)], axis=-1)
        shares = np.exp(12 * (claims - claims.max(axis=-1, keepdims=True)))
        shares /= shares.sum(axis=-1, keepdims=True)
        for material in range(materials):
            grain = fractal(rng, size, rng.uniform(2, 6))
            shares[..., material] *= np.exp(rng.uniform(0.05, 0.2) * grain)
        spectra = np.stack([self.reflectance(rng) for _ in range(materials)]) * self.white
        counts: Floats = shares @ spectra.astype(np.float32)
        return counts


def smooth_curve(rng: np.random.Generator, points: int) -> Floats:
    """A few slow waves, of about unit spread."""
    orders = np.arange(1, 5)
    phases = np.outer(np.linspace(0, np.pi, points), orders) + rng.uniform(0, 2 * np.pi, 4)
    curve: Floats = np.cos(phases) @ (1.2 * rng.normal(size=4) / orders)
    return curve


def fractal(rng: np.random.Generator, size: tuple[int, int], scale: float) -> Array:
    """Noise of unit spread, `size` = (width, height), with detail from `scale` pixels down."""
    total = np.zeros(size[::-1], np.float32)
    for octave in range(4):
        cell = max(scale / 2**octave, 1.5)
        coarse = rng.standard_normal((int(size[1] / cell) + 2, int(size[0] / cell) + 2), np.float32)
        total += cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC) / 2**octave
    field: Array = (total - total.mean()) / total.std()
    return field


def dim_tint(rng: np.random.Generator, background: Floats, pattern: Floats) -> Floats:
    """A texture that changes only the background's dimmest bands, more where `pattern` is high."""
    dim = np.argsort(background.mean(axis=(0, 1)))[:TINT_BANDS]
    depth = np.zeros(background.shape[2], np.float32)
    depth[dim] = rng.choice([-1, 1]) * rng.uniform(*TINT_DEPTH, TINT_BANDS)
    strength = 1 + 0.5 * np.tanh((pattern - pattern.mean()) / pattern.std())
    tint: Floats = 1 + strength[..., None].astype(np.float32) * depth
    return tint


def look_alike(rng: np.random.Generator, texture: Floats) -> Floats:
    """The same pattern and brightness in another material."""
    other = texture * np.exp(0.25 * smooth_curve(rng, texture.shape[2])).astype(np.float32)
    alike: Floats = other * (texture.mean() / other.mean())
    return alike
