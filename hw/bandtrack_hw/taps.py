"""Points inside the core that a simulation can watch. An ordinary build has no trace of them."""

from typing import Any, NamedTuple

from amaranth import Value

from bandtrack_hw.lib.resting import GatedClocks


class Tap(NamedTuple):
    valid: Value
    values: tuple[Value, ...]
    place: Value | None


class Tapping(GatedClocks):
    """The platform under which blocks leave their taps, by name, as they are elaborated."""

    def __init__(self) -> None:
        self.taps: dict[str, list[Tap]] = {}


def tap(platform: Any, name: str, valid: Value, *values: Value, index: Value | None = None) -> None:
    """Mark `values` as one place of the model's stage `name`, on each clock with `valid` high.

    The values run along the stage's first axis. Places come in the row-major order of its other
    axes, unless `index` gives each one's number in that order, as a memory's write port does.
    A stage with several lanes marks each in turn, under the one name.
    """
    if isinstance(platform, Tapping):
        platform.taps.setdefault(name, []).append(Tap(valid, values, index))
