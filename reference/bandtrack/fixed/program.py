"""The integers that a host gives the core and gets back, with their formats.

The model, the register map and the HDL all take their widths from here.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from bandtrack.arrays import Ints
from bandtrack.pipeline.geometry import Sampling
from bandtrack.pipeline.layout import POSITION_FRACTION


class Format(NamedTuple):
    """A word of `width` bits that stands for its value / 2**fraction."""

    width: int
    fraction: int
    signed: bool = False

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest word."""
        low = -(1 << (self.width - 1)) if self.signed else 0
        return low, low + (1 << self.width) - 1


SAMPLE = Format(16, 0)
MIX = Format(12, 0, signed=True)
GAIN = Format(16, 0)  # a mantissa; EXPONENT has its bits after the point
EXPONENT = Format(6, 0)
BIAS = Format(26, 0, signed=True)
LIGHT = Format(32, 0)
PHASE = Format(POSITION_FRACTION + 10, POSITION_FRACTION, signed=True)
STEP = Format(POSITION_FRACTION + 1, POSITION_FRACTION)
FLOOR = Format(18, 0)  # 256 times a gradient: a cell has 16 pixels, and the blur a gain of 16
CUE = Format(10, 10)
PROJECTION = Format(16, 11, signed=True)
TAPER = Format(13, 12)  # 0 to 1: windows, masks and rates
LABEL = Format(16, 15)
BOX_FILTER = Format(16, 14, signed=True)
BOX_WEIGHT = Format(17, 15)
SHARE = Format(18, 22)  # of a histogram, that one pixel adds
COUNT = Format(24, 22)  # of a histogram, that one bin holds
LIKELIHOOD = Format(8, 8)
MOMENT_WEIGHT = Format(12, 11, signed=True)
EMPHASIS = Format(4, 2)
SHIFT = Format(11, 5, signed=True)  # in cells
MOMENT = Format(32, 0, signed=True)

# Tables of grid x grid words. Spectra are stored transposed, as the FFT leaves them.
MAPS = {
    "window": TAPER,  # on the features
    "mask": TAPER,  # on the filter
    "prior": TAPER,  # on the response, whose zero shift is at (0, 0)
    "label": LABEL,  # a real spectrum
    "box_filter": BOX_FILTER,  # the real spectrum of a box filter
    "target": SHARE,
    "surround": SHARE,
    "flow_weight_x": MOMENT_WEIGHT,  # weights of the flow between a cell and the next in its row
    "flow_weight_y": MOMENT_WEIGHT,  # and in its column
    "inertia_x": MOMENT_WEIGHT,  # weights of the gradient energy there
    "inertia_y": MOMENT_WEIGHT,
}


@dataclass(frozen=True)
class Coefficients:
    """What the host loads when a track starts."""

    picks: tuple[int, int]  # the bands of planes 0 and 1
    mix: Ints  # MIX, one for each sample of a tile: plane 2
    biases: tuple[int, ...]  # BIAS, one for each plane
    floor: int  # FLOOR: gradients well under this count for little
    clip: int  # CUE: the most that a gradient bin may be
    pseudocount: int  # COUNT, at least 1: colours rarer than this have a likelihood near a half
    projection: Ints  # PROJECTION, channels x CUES
    anchor: int  # TAPER: the first frame's share of the model
    emphasis: Ints  # EMPHASIS, one for each pair of channels: its weight in the change of size
    maps: Mapping[str, Ints]  # MAPS


class Gain(NamedTuple):
    mantissa: int
    exponent: int


@dataclass(frozen=True)
class Control:
    """What the host sets for each step."""

    rows: Sampling
    columns: Sampling
    gains: tuple[Gain, ...]  # one for each plane
    ceiling: int  # SAMPLE: the most that one pixel adds to the light
    rate: int  # TAPER: at which the model learns the previous step's sample
    colour_rate: int  # TAPER: at which the histograms learn this step's colours
    box_weight: int  # BOX_WEIGHT: weight of the box-filtered likelihood in the response
    restart: bool  # the previous sample becomes the anchor, and this step's shift is zero


class Readings(NamedTuple):
    """What a step measures."""

    shift_x: int  # SHIFT
    shift_y: int
    peak: int  # in the response's format
    stretch_x: int  # MOMENT; over the inertia, the target's growth along x
    stretch_y: int
    inertia: int
    light: int  # LIGHT: plane 1's samples, summed over the crop
    saturated: bool  # a word of this step's FFTs or arithmetic was clamped
