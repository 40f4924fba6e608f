"""The trackers by name, and the backends that each runs on."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from bandtrack.errors import InputError

if TYPE_CHECKING:
    from bandtrack.tracker import Tracker


class Entry(NamedTuple):
    """A module of `bandtrack.trackers` whose `create(name, backend, **options)` makes a tracker."""

    module: str
    backends: tuple[str, ...] = ("float",)


BACKENDS = ("float", "fixed", "fpga")
TRACKERS = {
    "fast": Entry("fast", BACKENDS),
    "paper": Entry("bacf.tracker"),
    "paper-fpga": Entry("bacf.tracker", ("float", "fixed")),
    "bacf": Entry("bacf.tracker"),
    "amft": Entry("amft"),
    "amft-deep": Entry("amft"),
    "amft-full": Entry("amft"),
    "camshift-pf": Entry("camshift_pf"),
    "wavelet-svm": Entry("wavelet_svm"),
}


def check_pair(name: str, backend: str) -> None:
    """Refuse an unknown tracker, or a backend that it does not run on."""
    if name not in TRACKERS:
        raise InputError(f"unknown tracker {name!r}: choose from {', '.join(TRACKERS)}")
    if backend not in BACKENDS:
        raise InputError(f"unknown backend {backend!r}: choose from {', '.join(BACKENDS)}")
    if backend not in TRACKERS[name].backends:
        others = [other for other, entry in TRACKERS.items() if backend in entry.backends]
        raise InputError(
            f"{name} does not run on the {backend} backend: it runs on "
            f"{', '.join(TRACKERS[name].backends)}, and {backend} runs {', '.join(others)}"
        )


def check_options(name: str, options: Iterable[str], known: Collection[str]) -> None:
    """Refuse an option that the tracker does not take."""
    for option in options:
        if option not in known:
            raise InputError(f"{name} has no option {option!r}: it has {', '.join(known)}")


def create_tracker(name: str = "fast", backend: str = "float", **options: Any) -> Tracker:
    """Make a tracker. All take `sensor=` and `bands=`; the docs list each one's own options."""
    check_pair(name, backend)
    if backend == "fpga":
        raise InputError("the fpga backend is bandtrack_host.FpgaTracker")
    module = import_module(f"bandtrack.trackers.{TRACKERS[name].module}")
    tracker: Tracker = module.create(name, backend, **options)
    return tracker
