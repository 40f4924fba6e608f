"""What the `fast` tracker asks of its float, fixed and fabric engines, in real numbers.

`bandtrack.fixed.program` declares the core's word for each, under the same name.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from bandtrack.arrays import Floats
from bandtrack.frame import Frame
from bandtrack.pipeline.geometry import Sampling
from bandtrack.pipeline.layout import MAX_PROJECTION


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What stays the same through a track."""

    picks: tuple[int, int]  # the bands of planes 0 and 1
    mix: Floats  # each band's weight in plane 2, up to MAX_MIX either way
    biases: tuple[float, ...]  # each plane's level where its value is 0
    floor: float  # gradients well under this many levels count for little
    clip: float  # the most that a normalised gradient bin may be
    pseudocount: float  # colours with a smaller share than this have a likelihood near a half
    projection: Floats  # channels x CUES
    anchor: float  # the first frame's share of the model
    emphasis: Floats  # each pair of channels' weight in the change of size
    maps: Mapping[str, Floats]  # see `bandtrack.trackers.fast.maps`

    def __post_init__(self) -> None:
        # Here, so that every engine sees the same weights.
        object.__setattr__(
            self, "projection", self.projection.clip(-MAX_PROJECTION, MAX_PROJECTION)
        )


class Command(NamedTuple):
    """One step: perhaps learn the previous step's sample, then search a window."""

    rows: Sampling
    columns: Sampling
    gains: tuple[float, float, float]  # each plane's levels for one unit of value
    ceiling: int  # the most that one pixel adds to the light
    gradient_gain: float = 1.0  # on those channels
    colour_gain: float = 1.0  # on the channels of colour and brightness
    learn: bool = False  # blend the previous sample into the model and the template
    train: bool = False  # and then train the filter on the model
    rate: float = 0.0  # at which the model learns
    template_rate: float = 0.0
    colour_rate: float = 0.0  # at which the histograms learn this step's colours
    box_weight: float = 0.0  # of the box-filtered likelihood, in the filter that is trained
    anywhere: bool = False  # find the peak without the prior
    first_filter: bool = False  # search with the filter of the last restart
    # The previous sample and its filter become the first, and this step's shift is zero.
    # It needs `learn` and `train`.
    restart: bool = False


class Measurement(NamedTuple):
    """What a step found."""

    shift_x: float  # in cells
    shift_y: float
    peak: float
    rival: float  # the highest response away from the peak
    stretch_x: float  # only its ratio to the inertia has a meaning: see `pipeline.size`
    stretch_y: float
    inertia: float
    # Inner products over the target's cells and the gradient channels: see `pipeline.similarity`.
    gradient_energy: float  # sample x sample
    gradient_recent: float  # sample x template
    gradient_first: float  # sample x first sample
    gradient_template: float  # template x template
    # The same over the channels of colour and brightness.
    colour_energy: float
    colour_recent: float
    colour_first: float
    colour_template: float
    light: float  # the mean of plane 1's band over the crop


class Engine(Protocol):
    """All the work that is done for each pixel or cell."""

    @property
    def grid(self) -> int: ...

    @property
    def channels(self) -> int: ...

    @property
    def response(self) -> Floats | None:
        """The latest step's response, with zero shift at (0, 0), if the engine can show it."""

    def load(self, setup: Setup) -> None: ...

    def start(self, crop: Frame, command: Command) -> None:
        """Begin a step on uint8 or uint16 samples."""

    def finish(self) -> Measurement: ...
