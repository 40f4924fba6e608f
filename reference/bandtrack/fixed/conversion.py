"""Between the tracker's real numbers and the words of the core.

The control unit runs `control` and `measurement` too. They scale by powers of two, so its single
precision gives what Python does.
"""

from collections.abc import Mapping

import numpy as np

from bandtrack.arrays import Floats, Ints
from bandtrack.fixed import program
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import Coefficients, Control, Format, Gain, Readings, Word
from bandtrack.fixed.similarity import GROUPS, PRODUCTS
from bandtrack.pipeline.engine import Command, Measurement, Setup
from bandtrack.pipeline.geometry import Sampling

# Each bit of an exponent, highest first. The control unit has no shift, and finds them in turn.
_EXPONENT_BITS = tuple(1 << bit for bit in reversed(range(program.EXPONENT.width)))
_PRODUCTS = {f"{group}_{name}": f"{group}_exponent" for group in GROUPS for name in PRODUCTS}
_PLAIN_READINGS = {
    name: word
    for name, word in program.READING_WORDS.items()
    if name in Measurement._fields and name not in _PRODUCTS
}


def coefficients(setup: Setup) -> Coefficients:
    return Coefficients(
        picks=setup.picks,
        mix=_words(setup.mix, program.MIX),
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
        rows=_sampling(command.rows),
        columns=_sampling(command.columns),
        gains=(_gain(first), _gain(second), _gain(mixed / 2**program.MIX.fraction)),
        ceiling=command.ceiling,
        **_scalars(scaled, program.CONTROL_WORDS),
    )


def measurement(read: Readings, pixels: int, config: CoreConfig) -> Measurement:
    """`pixels` are those of the step's crop."""
    plain = {
        name: getattr(read, name) * _unit(word, config) for name, word in _PLAIN_READINGS.items()
    }
    unit = 0.5**config.sample_fraction
    products = {
        name: getattr(read, name) * (unit * _power_of_two(getattr(read, exponent)))
        for name, exponent in _PRODUCTS.items()
    }
    found = Measurement(**plain, **products)
    return found._replace(light=found.light / pixels)


def response_unit(config: CoreConfig) -> float:
    """Orthonormal transforms leave the response `grid` times the float one."""
    return 0.5**config.response_fraction / config.grid


def _unit(word: Word, config: CoreConfig) -> float:
    return response_unit(config) if word.form is program.RESPONSE else 0.5**word.form.fraction


def _scalars(record: Setup | Command, words: Mapping[str, Word]) -> dict[str, int]:
    """Each declared word, from the real number of its name."""
    return {
        name: _word(getattr(record, name) * word.scale, word.form, word.least)
        for name, word in words.items()
    }


def _map(values: Floats, word: Word) -> Ints:
    return _words((values.T if word.transposed else values) * word.scale, word.form, word.least)


def _sampling(sampling: Sampling) -> Sampling:
    """A patch that lies further from its crop than the word can say is all edge, either way."""
    low, high = program.PHASE.limits
    return sampling._replace(phase=min(max(sampling.phase, low), high))


def _gain(gain: float) -> Gain:
    """With the greatest exponent whose mantissa fits."""
    exponent = 0
    for bit in _EXPONENT_BITS:
        if gain < 2 ** (program.GAIN.width - bit):
            gain, exponent = gain * 2**bit, exponent + bit
    return Gain(_word(gain, program.GAIN), exponent)


def _power_of_two(exponent: int) -> float:
    power = 1.0
    for bit in _EXPONENT_BITS:
        if exponent >= bit:
            power, exponent = power * 2**bit, exponent - bit
    return power


def _word(value: float, form: Format, least: int | None = None) -> int:
    low, high = _limits(form, least)
    return min(max(round(value * (1 << form.fraction)), low), high)


def _words(values: Floats, form: Format, least: int | None = None) -> Ints:
    return np.array(np.clip(np.rint(values * 2.0**form.fraction), *_limits(form, least)), np.int64)


def _limits(form: Format, least: int | None) -> tuple[int, int]:
    low, high = form.limits
    return low if least is None else least, high
