"""The integers that a host gives the core and gets back, with their formats.

Each is declared here once, as a `Word`. The conversion from real numbers, the register, the
driver's access and the wiring of the HDL's port of that name all follow from the declaration.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, NamedTuple, get_type_hints

from bandtrack.arrays import Ints
from bandtrack.pipeline.geometry import Sampling
from bandtrack.pipeline.layout import BLUR_BITS, CELL, POSITION_FRACTION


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


@dataclass(frozen=True)
class Word:
    """A number that the host and the core exchange, or each number of a map."""

    form: Format
    doc: str
    scale: float = 1  # the word stands for the real number times this
    least: int | None = None  # if the core needs more than the format's least word
    transposed: bool = False  # a map that is a spectrum, which the FFT leaves transposed
    register: str | None = None  # "register.field", if it has no register of its own name


FLAG = Format(1, 0)
SAMPLE = Format(16, 0)
MIX = Format(12, 11, signed=True)
GAIN = Format(16, 0)  # a mantissa; EXPONENT has its bits after the point
EXPONENT = Format(6, 0)
BIAS = Format(26, 0, signed=True)
LIGHT = Format(32, 0)
PHASE = Format(POSITION_FRACTION + 9, POSITION_FRACTION, signed=True)
STEP = Format(POSITION_FRACTION + 1, POSITION_FRACTION)
FLOOR = Format(18, 0)
FLOOR_SCALE = CELL**2 << BLUR_BITS  # a gradient is summed over a cell, and then blurred
CUE = Format(10, 10)
PROJECTION = Format(18, 11, signed=True)
CHANNEL_GAIN = Format(10, 8)
TAPER = Format(13, 12)  # 0 to 1: windows, masks and rates
LABEL = Format(16, 15)
BOX_FILTER = Format(16, 14, signed=True)
BOX_WEIGHT = Format(12, 10)
SHARE = Format(18, 22)  # of a histogram, that one pixel adds
COUNT = Format(24, 22)  # of a histogram, that one bin holds
LIKELIHOOD = Format(8, 8)
MOMENT_WEIGHT = Format(12, 11, signed=True)
EMPHASIS = Format(4, 2)
SHIFT = Format(11, 5, signed=True)  # in cells
MOMENT = Format(32, 0, signed=True)
PRODUCT = Format(16, 0, signed=True)  # a mantissa: times 2**exponent, it has `sample_fraction`
PRODUCT_EXPONENT = Format(5, 0)
RESPONSE = Format(24, 0, signed=True)  # room for any `word_bits`, with its `response_fraction`

# Tables of grid x grid words.
MAP_WORDS = {
    "window": Word(TAPER, "Taper on the features"),
    "mask": Word(TAPER, "Support of the filter"),
    "support": Word(TAPER, "Weights of the similarity's inner products"),
    "prior": Word(TAPER, "Taper on the response, with zero shift first"),
    "label": Word(LABEL, "Spectrum of the wanted response", transposed=True),
    "box_filter": Word(BOX_FILTER, "Spectrum of the likelihood's box filter", transposed=True),
    "target": Word(SHARE, "Each cell's share of the target's histogram"),
    "surround": Word(SHARE, "Each cell's share of the surround's histogram"),
    "flow_weight_x": Word(MOMENT_WEIGHT, "Weights of the flow along rows"),
    "flow_weight_y": Word(MOMENT_WEIGHT, "Weights of the flow along columns"),
    "inertia_x": Word(MOMENT_WEIGHT, "Weights of the gradient energy along rows"),
    "inertia_y": Word(MOMENT_WEIGHT, "Weights of the gradient energy along columns"),
}
MAPS = {name: word.form for name, word in MAP_WORDS.items()}


@dataclass(frozen=True)
class Coefficients:
    """What the host loads when a track starts: a `Setup`, as words."""

    picks: tuple[int, int]  # the bands of planes 0 and 1
    mix: Ints  # MIX, one for each sample of a tile: plane 2
    biases: tuple[int, ...]  # BIAS, one for each plane
    floor: Annotated[int, Word(FLOOR, "Added to the gradient energy", scale=FLOOR_SCALE, least=1)]
    clip: Annotated[int, Word(CUE, "The most that a gradient bin may be")]
    pseudocount: Annotated[int, Word(COUNT, "Added to both colour counts", least=1)]
    projection: Ints  # PROJECTION, channels x CUES
    anchor: Annotated[int, Word(TAPER, "The first frame's share of the model")]
    emphasis: Ints  # EMPHASIS, one for each pair of channels: its weight in the change of size
    maps: Mapping[str, Ints]  # MAP_WORDS


class Gain(NamedTuple):
    mantissa: int
    exponent: int


@dataclass(frozen=True)
class Control:
    """What the host sets for each step: a `Command`, as words."""

    rows: Sampling
    columns: Sampling
    gains: tuple[Gain, ...]  # one for each plane
    ceiling: int  # SAMPLE: the most that one pixel adds to the light
    rate: Annotated[int, Word(TAPER, "Rate at which the model learns", register="rates.model")]
    template_rate: Annotated[
        int, Word(TAPER, "The same for the template", register="rates.template")
    ]
    learn: Annotated[
        int, Word(FLAG, "Blend the last sample into both first", register="rates.learn")
    ]
    train: Annotated[int, Word(FLAG, "With `learn`: then train the filter", register="rates.train")]
    restart: Annotated[
        int,
        Word(
            FLAG,
            "With both: that sample and filter become the first; the shift is 0",
            register="rates.restart",
        ),
    ]
    first_filter: Annotated[
        int, Word(FLAG, "Search with the first filter", register="rates.first_filter")
    ]
    anywhere: Annotated[
        int, Word(FLAG, "Find the peak without the prior", register="rates.anywhere")
    ]
    colour_rate: Annotated[int, Word(TAPER, "Rate at which the histograms learn")]
    # These three change on every frame, so they share one write.
    box_weight: Annotated[
        int, Word(BOX_WEIGHT, "Of the likelihood's box filter, in training", register="weights.box")
    ]
    gradient_gain: Annotated[
        int, Word(CHANNEL_GAIN, "Of the gradient channels", register="weights.gradients")
    ]
    colour_gain: Annotated[
        int, Word(CHANNEL_GAIN, "Of chroma and brightness", register="weights.colours")
    ]


def _product(doc: str, register: str) -> Word:
    return Word(PRODUCT, doc, register=register)


def _exponent(group: str) -> Word:
    doc = f"Bits dropped from the four {group} products"
    return Word(PRODUCT_EXPONENT, doc, register=f"shift.{group}_exponent")


class Readings(NamedTuple):
    """What a step measures: a `Measurement`, as words."""

    shift_x: Annotated[int, Word(SHIFT, "The peak's x, in cells", register="shift.x")]
    shift_y: Annotated[int, Word(SHIFT, "The peak's y, in cells", register="shift.y")]
    peak: Annotated[int, Word(RESPONSE, "The response there")]
    rival: Annotated[int, Word(RESPONSE, "The greatest response away from the peak")]
    stretch_x: Annotated[int, Word(MOMENT, "Over `inertia`, the growth along x")]
    stretch_y: Annotated[int, Word(MOMENT, "The same along y")]
    inertia: Annotated[int, Word(MOMENT, "Weighted gradient energy")]
    gradient_energy: Annotated[int, _product("Sample x sample", "gradient_squares.sample")]
    gradient_template: Annotated[int, _product("Template x template", "gradient_squares.template")]
    gradient_recent: Annotated[int, _product("Sample x template", "gradient_products.recent")]
    gradient_first: Annotated[int, _product("Sample x first sample", "gradient_products.first")]
    gradient_exponent: Annotated[int, _exponent("gradient")]
    colour_energy: Annotated[int, _product("Sample x sample", "colour_squares.sample")]
    colour_template: Annotated[int, _product("Template x template", "colour_squares.template")]
    colour_recent: Annotated[int, _product("Sample x template", "colour_products.recent")]
    colour_first: Annotated[int, _product("Sample x first sample", "colour_products.first")]
    colour_exponent: Annotated[int, _exponent("colour")]
    light: Annotated[int, Word(LIGHT, "Plane 1's samples, summed over the crop")]
    saturated: bool  # a word of this step's FFTs or arithmetic was clamped


def _declared(record: type) -> dict[str, Word]:
    hints = get_type_hints(record, include_extras=True)
    return {
        name: word for name, hint in hints.items() for word in getattr(hint, "__metadata__", ())
    }


COEFFICIENT_WORDS = _declared(Coefficients)
CONTROL_WORDS = _declared(Control)
READING_WORDS = _declared(Readings)
