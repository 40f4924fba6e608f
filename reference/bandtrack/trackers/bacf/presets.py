"""The settings of classic BACF and of the paper's form of it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from bandtrack.bands.selection import Bands
from bandtrack.catalogue import check_options
from bandtrack.errors import InputError
from bandtrack.features.sets import Feature

MAX_GAIN = 1000  # keeps the model's energy within float32
ON_CORE_GRID = "paper-fpga"  # its grid and cells are the core's, whatever the target's size


@dataclass(frozen=True)
class Preset:
    """All that differs between the trackers. Each field is an option of `create_tracker`."""

    features: str | Feature
    learning_rate: float
    shrink_cells: bool  # cells of 1 to 3 pixels for targets under 23 pixels
    gain: float = 1.0  # multiplies the features, which divides ADMM's penalty by its square
    bands: Bands = "paper"
    select_frames: int = 5

    def __post_init__(self) -> None:
        if not isinstance(self.learning_rate, int | float) or not 0 <= self.learning_rate <= 1:
            raise InputError(f"the learning rate is from 0 to 1, not {self.learning_rate!r}")
        if not isinstance(self.gain, int | float) or not 0 < self.gain <= MAX_GAIN:
            raise InputError(f"the gain is above 0 and at most {MAX_GAIN}, not {self.gain!r}")
        if not isinstance(self.select_frames, int):
            raise InputError(f"select_frames is a whole number, not {self.select_frames!r}")
        if self.shrink_cells not in (True, False):
            raise InputError(f"shrink_cells is true or false, not {self.shrink_cells!r}")


_PAPER = Preset("bhog+sshmg", learning_rate=0.004, shrink_cells=False)
PRESETS = {
    "paper": _PAPER,
    ON_CORE_GRID: _PAPER,
    "bacf": Preset("hog", learning_rate=0.013, shrink_cells=True),
}


def choose_preset(name: str, options: Mapping[str, Any]) -> Preset:
    known = ["sensor", *(field.name for field in fields(Preset))]
    if name == ON_CORE_GRID:
        known[known.index("shrink_cells")] = "config"
    check_options(name, options, known)
    own = {key: value for key, value in options.items() if key not in ("sensor", "config")}
    return replace(PRESETS[name], **own)
