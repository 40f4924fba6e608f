"""Adaptive multi-feature fusion of correlation filters, for thermal video."""

from functools import partial
from pathlib import Path
from typing import Any

from bandtrack.bands.selection import SELECT_FRAMES, Bands
from bandtrack.sensor import Sensor
from bandtrack.tracker import Tracker
from bandtrack.trackers.amft.features import Feature, hog, names
from bandtrack.trackers.amft.tracker import AmftTracker
from bandtrack.trackers.companion import build

HAND_CRAFTED: tuple[Feature, ...] = (hog, names)
WEIGHTS = "microsoft/resnet-50"


def create(name: str, backend: str, **options: Any) -> Tracker:
    if name == "amft":
        return build(name, _hand_crafted, options)
    return build(name, partial(_deep, HAND_CRAFTED if name == "amft-full" else ()), options)


def _hand_crafted(
    sensor: Sensor | str | None = None, bands: Bands = "paper", select_frames: int = SELECT_FRAMES
) -> Tracker:
    return AmftTracker(partial(tuple, HAND_CRAFTED), sensor, bands, select_frames)


def _deep(
    others: tuple[Feature, ...],
    sensor: Sensor | str | None = None,
    bands: Bands = "paper",
    select_frames: int = SELECT_FRAMES,
    weights: str | Path = WEIGHTS,
) -> Tracker:
    # Imported late, because PyTorch is an extra.
    from bandtrack.trackers.amft.resnet import load

    network = load(str(Path(weights).expanduser()))
    return AmftTracker(partial(_with_network, others, network), sensor, bands, select_frames)


def _with_network(others: tuple[Feature, ...], network: Any) -> tuple[Feature, ...]:
    from bandtrack.trackers.amft.resnet import ResNetFeatures

    return (*others, ResNetFeatures(network))
