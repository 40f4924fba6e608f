"""Between the tracker's real numbers and the words of the core, be it the model or the fabric."""

import math
from collections.abc import Mapping
from typing import Protocol

import numpy as np

from bandtrack.arrays import Floats, Ints
from bandtrack.fixed import program
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.core import CoreModel
from bandtrack.fixed.program import Coefficients, Control, Format, Gain, Readings, Word
from bandtrack.fixed.similarity import GROUPS, PRODUCTS
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Command, Measurement, Setup

MIX_SCALE = program.MIX.limits[1]


class CoreBackend(Protocol):
    """What runs the core's steps: its model, or the driver of the fabric."""

    def load(self, coefficients: Coefficients) -> None: ...

    def start(self, crop: Frame, control: Control) -> None: ...

    def finish(self) -> Readings: ...


class FixedEngine:
    """An `Engine` on a core."""

    def __init__(self, core: CoreBackend, config: CoreConfig) -> None:
        self.core, self.config = core, config
        self.grid, self.channels = config.grid, config.channels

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

    def start(self, crop: Frame, command: Command) -> None:
        self._pixels = crop.shape[0] * crop.shape[1]
        self.core.start(crop, control(command, self.grid))

    def finish(self) -> Measurement:
        read = self.core.finish()
        words = program.READING_WORDS
        found = {name: self._real(getattr(read, name), word) for name, word in words.items()}
        found["light"] /= self._pixels
        for group in GROUPS:
            unit = 2 ** (found.pop(f"{group}_exponent") - self.config.sample_fraction)
            for name in PRODUCTS:
                found[f"{group}_{name}"] *= unit
        return Measurement(**found)

    def _real(self, value: int, word: Word) -> float:
        unit = self._response_unit if word.form is program.RESPONSE else 0.5**word.form.fraction
        return value * unit / word.scale


def coefficients(setup: Setup) -> Coefficients:
    return Coefficients(
        picks=setup.picks,
        mix=_words(setup.mix * MIX_SCALE, program.MIX),
        biases=tuple(_word(bias, program.BIAS) for bias in setup.biases),
        projection=_words(setup.projection, program.PROJECTION),
        emphasis=_words(setup.emphasis, program.EMPHASIS),
        maps={name: _map(setup.maps[name], word) for name, word in program.MAP_WORDS.items()},
        **_scalars(setup, program.COEFFICIENT_WORDS),
    )


def control(command: Command, grid: int) -> Control:
    first, second, mixed = command.gains
    # Orthonormal transforms leave the response `grid` times the float one.
    scaled = command._replace(box_weight=command.box_weight * grid)
    return Control(
        rows=command.rows,
        columns=command.columns,
        gains=(_gain(first), _gain(second), _gain(mixed / MIX_SCALE)),
        ceiling=command.ceiling,
        **_scalars(scaled, program.CONTROL_WORDS),
    )


def _scalars(record: Setup | Command, words: Mapping[str, Word]) -> dict[str, int]:
    """Each declared word, from the real number of its name."""
    return {
        name: _word(getattr(record, name) * word.scale, word.form, word.least)
        for name, word in words.items()
    }


def _map(values: Floats, word: Word) -> Ints:
    return _words((values.T if word.transposed else values) * word.scale, word.form, word.least)


def _gain(gain: float) -> Gain:
    exponent = min(max(program.GAIN.width - math.frexp(gain)[1], 0), program.EXPONENT.limits[1])
    return Gain(_word(math.ldexp(gain, exponent), program.GAIN), exponent)


def _word(value: float, form: Format, least: int | None = None) -> int:
    low, high = _limits(form, least)
    return min(max(round(math.ldexp(value, form.fraction)), low), high)


def _words(values: Floats, form: Format, least: int | None = None) -> Ints:
    return np.array(np.clip(np.rint(values * 2.0**form.fraction), *_limits(form, least)), np.int64)


def _limits(form: Format, least: int | None) -> tuple[int, int]:
    low, high = form.limits
    return low if least is None else least, high
