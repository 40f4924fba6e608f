"""Between the tracker's real numbers and the words of the core, be it the model or the fabric."""

import math
from typing import Protocol

import numpy as np

from bandtrack.arrays import Floats, Ints
from bandtrack.fixed import program
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.core import CoreModel
from bandtrack.fixed.features.normalise import BLUR_BITS
from bandtrack.fixed.program import Coefficients, Control, Format, Gain, Readings
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Command, Measurement, Setup
from bandtrack.pipeline.layout import CELL

MIX_SCALE = program.MIX.limits[1]
SPECTRA = ("label", "box_filter")  # the maps that the core holds transposed


class CoreBackend(Protocol):
    def load(self, coefficients: Coefficients) -> None: ...

    def start(self, crop: Frame, control: Control) -> None: ...

    def finish(self) -> Readings: ...


class FixedEngine:
    """An `Engine` on a core. `saturated_steps` counts this track's steps that clamped a word."""

    def __init__(self, core: CoreBackend, config: CoreConfig) -> None:
        self.core, self.config = core, config
        self.grid, self.channels = config.grid, config.channels
        self.saturated_steps = 0

    @property
    def response(self) -> Floats | None:
        if not isinstance(self.core, CoreModel):
            return None
        return self.core.stages["response"] * self._response_unit

    @property
    def _response_unit(self) -> float:
        """Orthonormal transforms leave the response `grid` times the float one."""
        return 0.5**self.config.response_fraction / self.grid

    def load(self, setup: Setup) -> None:
        self.config.check_bands(len(setup.mix))
        self.core.load(coefficients(setup))
        self.saturated_steps = 0

    def start(self, crop: Frame, command: Command) -> None:
        self._pixels = crop.shape[0] * crop.shape[1]
        self._restart = command.restart
        self.core.start(crop, control(command, self.grid))

    def finish(self) -> Measurement:
        read = self.core.finish()
        # A restart trains on whatever the last track left, and may well clamp that.
        self.saturated_steps += read.saturated and not self._restart
        cell = 1 << program.SHIFT.fraction
        return Measurement(
            read.shift_x / cell,
            read.shift_y / cell,
            read.peak * self._response_unit,
            read.stretch_x,
            read.stretch_y,
            read.inertia,
            read.light / self._pixels,
        )


def coefficients(setup: Setup) -> Coefficients:
    maps = {
        name: _words(setup.maps[name].T if name in SPECTRA else setup.maps[name], form)
        for name, form in program.MAPS.items()
    }
    return Coefficients(
        picks=setup.picks,
        mix=_words(setup.mix * MIX_SCALE, program.MIX),
        biases=tuple(_word(bias, program.BIAS) for bias in setup.biases),
        floor=max(_word(setup.floor * (CELL**2 << BLUR_BITS), program.FLOOR), 1),
        clip=_word(setup.clip, program.CUE),
        pseudocount=max(_word(setup.pseudocount, program.COUNT), 1),
        projection=_words(setup.projection, program.PROJECTION),
        anchor=_word(setup.anchor, program.TAPER),
        emphasis=_words(setup.emphasis, program.EMPHASIS),
        maps=maps,
    )


def control(command: Command, grid: int) -> Control:
    first, second, mixed = command.gains
    return Control(
        command.rows,
        command.columns,
        (_gain(first), _gain(second), _gain(mixed / MIX_SCALE)),
        command.ceiling,
        _word(command.rate, program.TAPER),
        _word(command.colour_rate, program.TAPER),
        _word(command.box_weight * grid, program.BOX_WEIGHT),
        command.restart,
    )


def _gain(gain: float) -> Gain:
    exponent = min(max(program.GAIN.width - math.frexp(gain)[1], 0), program.EXPONENT.limits[1])
    return Gain(_word(math.ldexp(gain, exponent), program.GAIN), exponent)


def _word(value: float, form: Format) -> int:
    low, high = form.limits
    return min(max(round(math.ldexp(value, form.fraction)), low), high)


def _words(values: Floats, form: Format) -> Ints:
    return np.array(np.clip(np.rint(values * 2.0**form.fraction), *form.limits), np.int64)
