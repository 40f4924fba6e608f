"""Colour names: how far each pixel belongs to each of eleven colours, or of eleven intensities."""

from functools import cache

import cv2
import numpy as np

from bandtrack.arrays import Floats

# The basic colour terms of English, each at an sRGB value typical of it in a photograph.
PROTOTYPES = {
    "black": (20, 20, 20),
    "blue": (50, 90, 190),
    "brown": (115, 75, 45),
    "grey": (128, 128, 128),
    "green": (65, 140, 60),
    "orange": (235, 135, 40),
    "pink": (235, 155, 180),
    "purple": (125, 65, 155),
    "red": (195, 40, 40),
    "white": (235, 235, 235),
    "yellow": (230, 210, 65),
}
SOFTNESS = 22.0  # the deviation of each name, in CIELAB units
TABLE_LEVELS = 32
MID_GREY = 0.45  # the exposure that a view's mean is brought to
INTENSITIES = np.linspace(-3, 3, len(PROTOTYPES), dtype=np.float32)  # deviations from the mean


@cache
def name_table() -> Floats:
    """Names x red x green x blue: each level's probability of each name, by distance in CIELAB."""
    levels = (np.arange(TABLE_LEVELS) + 0.5) / TABLE_LEVELS
    colours = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), axis=-1)
    prototypes = _lab(np.array(list(PROTOTYPES.values())) / 255)
    distances = ((_lab(colours) - prototypes[:, None]) ** 2).sum(axis=-1)
    weights = np.exp(-0.5 * distances / SOFTNESS**2)
    table: Floats = (weights / weights.sum(axis=0)).reshape(-1, *colours.shape[:3])
    return table


def colour_names(planes: Floats) -> Floats:
    """Names x H x W, from red, green and blue planes at any gain."""
    gain = MID_GREY * TABLE_LEVELS / max(float(np.abs(planes).mean()), 1e-6)
    red, green, blue = (planes * gain).clip(0, TABLE_LEVELS - 1).astype(np.intp)
    table = name_table().reshape(len(PROTOTYPES), -1)
    names: Floats = table.take((red * TABLE_LEVELS + green) * TABLE_LEVELS + blue, axis=1)
    return names


def intensity_bins(plane: Floats) -> Floats:
    """Bins x H x W. Each pixel is shared between the two nearest, whatever the gain and offset."""
    level = standardise(plane).clip(INTENSITIES[0], INTENSITIES[-1])
    distances = np.abs(level - INTENSITIES[:, None, None]) / (INTENSITIES[1] - INTENSITIES[0])
    shares: Floats = np.maximum(1 - distances, 0)
    return shares


def standardise(planes: Floats) -> Floats:
    """Remove the mean and divide by the deviation, which stretches a narrow thermal range."""
    return (planes - float(planes.mean())) / max(float(planes.std()), 1e-6)


def _lab(colours: Floats) -> Floats:
    lab: Floats = cv2.cvtColor(colours.reshape(1, -1, 3).astype(np.float32), cv2.COLOR_RGB2Lab)[0]
    return lab
