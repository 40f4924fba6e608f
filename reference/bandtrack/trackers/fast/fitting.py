"""What the host works out from the first frame, before the engine's first step."""

from dataclasses import replace

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.fixed import conversion as words
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.features.normalise import normalise
from bandtrack.fixed.features.orientation import orientation, plane_sums
from bandtrack.fixed.features.projection import PLANE_SUM_BITS
from bandtrack.fixed.planes import planes
from bandtrack.fixed.program import CUE
from bandtrack.fixed.resample import resample
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Command, Setup
from bandtrack.pipeline.layout import CUES
from bandtrack.trackers.fast.channels import emphasis, fit_projection
from bandtrack.trackers.fast.maps import Footprint, weight_maps
from bandtrack.trackers.fast.plane_mapping import PlaneMapping
from bandtrack.trackers.fast.settings import Settings


def fit_setup(
    crop: Frame,
    command: Command,
    mapping: PlaneMapping,
    target: Footprint,
    grid: int,
    channels: int,
    settings: Settings,
) -> Setup:
    """The engine's coefficients, given the first window and the command that will read it."""
    setup = Setup(
        picks=mapping.picks,
        mix=mapping.mix,
        biases=mapping.biases,
        floor=settings.floor,
        clip=settings.clip,
        pseudocount=settings.pseudocount,
        projection=np.zeros((channels, CUES)),
        anchor=settings.anchor,
        emphasis=emphasis(channels, mapping, settings),
        maps=weight_maps(target, grid, settings),
    )
    cues = _first_cues(crop, command, setup, grid)
    return replace(setup, projection=fit_projection(cues, setup.maps, channels, mapping, settings))


def _first_cues(crop: Frame, command: Command, setup: Setup, grid: int) -> Floats:
    """From the fixed model on every backend, so that all three have the same channels."""
    given, control = words.coefficients(setup), words.control(command, grid)
    levels = planes(crop, given.picks, given.mix, control.gains, given.biases)
    patch = resample(levels, control.rows, control.columns, CoreConfig(grid=grid))
    gradients = normalise(orientation(patch), given.floor, given.clip) / 2**CUE.fraction
    return np.concatenate([gradients, plane_sums(patch) / 2**PLANE_SUM_BITS])
