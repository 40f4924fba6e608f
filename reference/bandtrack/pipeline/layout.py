"""Sizes and orders of the `fast` pipeline, which its float, fixed and HDL forms all share."""

from typing import NamedTuple

PLANES = 3
LEVELS = 256  # a plane's values run from 0 to LEVELS - 1
CELL = 4  # patch pixels along a cell's side

# Each plane gives one field of gradients (BHOG), and a fourth sets the middle plane's spatial
# gradient against the slope of the spectrum (SSHMG). SSHMG's spatial histogram is the sum of the
# planes' own, which the projection can form, so it is not computed again.
FIELDS = PLANES + 1
BINS = 4  # along the first axis, diagonal, along the second axis, anti-diagonal
GRADIENT_CUES = FIELDS * BINS
# A cell's cues: the gradient bins, each plane's mean, and last the mean target likelihood.
MEAN_CUES = slice(GRADIENT_CUES, GRADIENT_CUES + PLANES)
LIKELIHOOD_CUE = GRADIENT_CUES + PLANES
CUES = LIKELIHOOD_CUE + 1
BLUR_BITS = 4  # the blur of the gradients' energy has a gain of 16

# Likelihoods are taken at every second row and column of the patch.
COLOUR_STRIDE = 2
COLOURS_PER_CELL = CELL // COLOUR_STRIDE
COLOUR_BITS = 4  # for each of brightness and two differences between planes
# The differences are binned in steps of 2**3 levels, with zero in the middle of a bin.
CHROMA_SHIFT = 3
CHROMA_OFFSET = 68

MAX_MIX = 1 - 2**-11  # the strongest band's weight in the mixed plane, which fills its word
MAX_PROJECTION = 63  # a cue's weight in a channel is held to this, either way, to fit its word
POSITION_FRACTION = 14  # bits after the point in a sample's position on the crop
PENALTY_GROWTH = 10  # the ADMM penalty is 1 in the first iteration, and this in the second


class ChannelRoles(NamedTuple):
    """What each of the filter's channels holds."""

    gradients: slice  # their principal components
    chroma: slice  # two opponent colours
    material: int  # in place of the second colour, if the target has one
    brightness: int
    colours: slice  # chroma and brightness together
    likelihood: int

    @classmethod
    def of(cls, channels: int) -> "ChannelRoles":
        colour, second_colour, brightness, likelihood = range(channels - 4, channels)
        return cls(
            gradients=slice(0, colour),
            chroma=slice(colour, second_colour + 1),
            material=second_colour,
            brightness=brightness,
            colours=slice(colour, brightness + 1),
            likelihood=likelihood,
        )


class Slot(NamedTuple):
    """Where a channel lies, when two share a complex word."""

    pair: int
    part: int  # 0 is the real part, and 1 the imaginary

    @classmethod
    def of(cls, channel: int) -> "Slot":
        return cls(*divmod(channel, 2))


def patch_side(grid: int) -> int:
    """Pixels along a patch: the cells, and a border of one for the gradients."""
    return grid * CELL + 2


def rival_distance(grid: int) -> int:
    """A cell further than this from the peak, along either axis, belongs to another peak."""
    return max(3 * grid // 32, 1)
