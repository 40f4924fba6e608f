"""What the `fast` tracker asks of its float, fixed and fabric engines, in real numbers.

`bandtrack.fixed.program` declares the core's word for each, under the same name.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from bandtrack.arrays import Floats
from bandtrack.frame import Frame
from bandtrack.pipeline.geometry import Sampling


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What stays the same through a track."""

    picks: tuple[int, int]  # the bands of planes 0 and 1
    mix: Floats  # each band's weight in plane 2, from -1 to 1
    biases: tuple[float, ...]  # each plane's level where its value is 0
    floor: float  # gradients well under this many levels count for little
    clip: float  # the most that a normalised gradient bin may be
    pseudocount: float  # colours with a smaller share than this have a likelihood near a half
    projection: Floats  # channels x CUES
    anchor: float  # the first frame's share of the model
    emphasis: Floats  # each pair of channels' weight in the change of size
    maps: Mapping[str, Floats]  # see `bandtrack.trackers.fast.maps`


class Command(NamedTuple):
    """One step: learn the previous sample, then search a window."""

    rows: Sampling
    columns: Sampling
    gains: tuple[float, ...]  # each plane's levels for one unit of value
    ceiling: int  # the most that one pixel adds to the light
    rate: float  # at which the model learns the previous step's sample
    colour_rate: float  # at which the histograms learn this step's colours
    box_weight: float  # weight of the box-filtered likelihood in the response
    restart: bool = False  # the previous sample becomes the anchor, and this step's shift is zero


class Measurement(NamedTuple):
    """What a step found."""

    shift_x: float  # in cells
    shift_y: float
    peak: float
    stretch_x: float  # only its ratio to the inertia has a meaning: see `pipeline.size`
    stretch_y: float
    inertia: float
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
