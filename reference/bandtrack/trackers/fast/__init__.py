"""`fast`: the improved BACF cut to fit an FPGA, with colour, material and shape added."""

from typing import Any

from bandtrack.catalogue import check_options
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.config_file import ConfigSource, read_changes
from bandtrack.fixed.core import CoreModel
from bandtrack.fixed.engine import FixedEngine
from bandtrack.fixed.statistics import fixed_measure
from bandtrack.trackers.fast.settings import NAMES
from bandtrack.trackers.fast.tracker import FastTracker

OPTIONS = ("sensor", "bands", "select_frames", "config", "settings", "guide", *NAMES)


def create(name: str, backend: str, config: ConfigSource = None, **options: Any) -> FastTracker:
    check_options(name, options, OPTIONS)
    config = CoreConfig(**read_changes(config))
    if backend == "fixed":
        engine = FixedEngine(CoreModel(config), config)
        return FastTracker(engine, measure=fixed_measure(config), **options)
    # Imported late, because boards run the fixed model and have no numba.
    from bandtrack.pipeline.core import FloatEngine

    return FastTracker(FloatEngine(config.grid, config.channels), **options)
