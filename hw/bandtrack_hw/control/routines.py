"""The control unit's four routines, traced from the tracker's own Python, and its ports."""

from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import Any, NamedTuple

from amaranth import Shape
from amaranth.lib import data

from bandtrack.dataflow.graph import Graph, Node
from bandtrack.dataflow.records import flatten
from bandtrack.dataflow.tracing import trace
from bandtrack.fixed import conversion
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import READING_WORDS, Readings
from bandtrack.pipeline.geometry import Span
from bandtrack.trackers.fast.control import advance, begin_frame, next_step, reach
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.state import Task, TrackState
from bandtrack.trackers.fast.steering import unknown
from bandtrack_firmware import workspace
from bandtrack_firmware.register_map import WORD_BITS
from bandtrack_hw.control.float_unit import FRACTION_BITS
from bandtrack_hw.control.microcode import REGISTERS, Assembler
from bandtrack_hw.lib.words import COEFFICIENTS, CONTROL, READINGS

# A whole number under 2**22, either way, plus this, has that number in its float's low bits.
CARRIER = 1.5 * 2**FRACTION_BITS
_HALF_BITS = 16
SPAN = data.StructLayout(dict.fromkeys(Span._fields, _HALF_BITS))
# What the scheduler knows of a result.
_COUNTED = tuple(workspace.RESULT)[tuple(workspace.RESULT).index("slot") :]
COUNTED = data.StructLayout(dict.fromkeys(_COUNTED, WORD_BITS))
JOB = data.StructLayout(dict.fromkeys(workspace.JOB, WORD_BITS))

# `job` comes first, since it is loaded straight from memory.
OUTPUTS = data.StructLayout(
    {
        "job": JOB,
        "padding": data.ArrayLayout(1, workspace.LINE_WORDS - len(workspace.JOB)),
        "coefficients": COEFFICIENTS,
        "control": CONTROL,
        "rows": SPAN,
        "columns": SPAN,
        "settled": 1,
    }
)
INPUTS = data.StructLayout(
    {
        "readings": READINGS,
        "rows": _HALF_BITS,  # of the step's crop
        "columns": _HALF_BITS,
        "counted": COUNTED,
    }
)
RESULT_ADDRESS, RECORD_ADDRESS, JOB_ADDRESS = 0, workspace.LINE_WORDS, REGISTERS


class Routine(Enum):
    BEGIN = 0  # a frame: set the coefficients, and choose the first step
    PLAN = 1  # a step: set its control and its crop
    ADVANCE = 2  # take its readings, and say whether the frame is settled
    REPORT = 3  # make the result


class Bits(NamedTuple):
    """Part of INPUTS or OUTPUTS. If it is `carried`, the register holds it plus CARRIER."""

    offset: int
    shape: Shape
    carried: bool


class Firmware(NamedTuple):
    assembler: Assembler
    routines: dict[Routine, range]
    inputs: list[Bits]
    outputs: list[Bits]


@cache
def compiled(config: CoreConfig) -> Firmware:
    outputs, inputs = dict(_leaves(OUTPUTS)), dict(_halved(_leaves(INPUTS)))
    places = {
        **{f"result.{name}": RESULT_ADDRESS + n for n, name in enumerate(workspace.RESULT)},
        **{name: RECORD_ADDRESS + place for name, place in workspace.RECORD_PLACES.items()},
        **{name: REGISTERS + port for port, name in enumerate(outputs)},
    }
    assembler = Assembler(places, {name: port for port, name in enumerate(inputs)})
    routines = {}
    for routine, build in zip(Routine, (_begin, _plan, _advance, _report), strict=True):
        graph = Graph()
        given = graph, unknown(graph, TrackState), unknown(graph, Settings), config
        routines[routine] = assembler.add(graph, build(*given))
    return Firmware(assembler, routines, list(inputs.values()), list(outputs.values()))


def _begin(graph: Graph, state: Any, settings: Any, config: CoreConfig) -> dict[str, Any]:
    moved = {f"coefficients.{name}": graph.input(name) for name in workspace.COEFFICIENT_NAMES}
    return moved | _state(trace(begin_frame, state, settings))


def _plan(graph: Graph, state: Any, settings: Any, config: CoreConfig) -> dict[str, Any]:
    rows, columns, command = trace(next_step, state, settings)
    parts = {"rows": rows, "columns": columns}
    parts["control"] = trace(conversion.control, command, config.grid)
    return {
        name: _member(parts, name) + CARRIER
        for name, _ in _leaves(OUTPUTS)
        if name.partition(".")[0] in parts
    }


def _advance(graph: Graph, state: Any, settings: Any, config: CoreConfig) -> dict[str, Any]:
    inputs = dict(_halved(_leaves(INPUTS)))

    def read(name: str) -> Any:
        if name in inputs:
            return graph.input(name) - CARRIER
        return read(f"{name}.high") * 2**_HALF_BITS + read(f"{name}.low")

    readings = Readings(
        **{name: read(f"readings.{name}") for name in READING_WORDS}, saturated=False
    )
    found = trace(conversion.measurement, readings, read("rows") * read("columns"), config)
    state = trace(advance, state, found, settings)
    return {**_state(state), "settled": state.task.equals(Task.NONE) + CARRIER}


def _report(graph: Graph, state: Any, settings: Any, config: CoreConfig) -> dict[str, Any]:
    result = state.track.result
    words = {**result.box._asdict(), "confidence": result.confidence, "found": result.found}
    words |= trace(reach, state, settings)._asdict()
    words |= {name: graph.input(f"counted.{name}") for name in _COUNTED}
    return {f"result.{name}": word for name, word in words.items()}


def _state(state: TrackState) -> dict[str, Node | float]:
    return dict(zip(workspace.STATE_NAMES, flatten(TrackState, state), strict=True))


def _member(parts: dict[str, Any], name: str) -> Any:
    first, *path = name.split(".")
    value = parts[first]
    for step in path:
        value = value[int(step)] if step.isdigit() else getattr(value, step)
    return value


def _leaves(layout: Any, path: tuple[str, ...] = (), at: int = 0) -> Iterator[tuple[str, Bits]]:
    if not isinstance(layout, data.Layout):
        plain = path[0] in ("job", "padding", "coefficients", "counted")
        yield ".".join(path), Bits(at, Shape.cast(layout), not plain)
        return
    for key, field in layout:
        yield from _leaves(field.shape, (*path, str(key)), at + field.offset)


def _halved(leaves: Iterator[tuple[str, Bits]]) -> Iterator[tuple[str, Bits]]:
    """A number that is too long to carry is read in two parts."""
    for name, bits in leaves:
        offset, shape, carried = bits
        if carried and shape.width >= FRACTION_BITS:
            yield f"{name}.low", Bits(offset, Shape(_HALF_BITS), True)
            high = Shape(shape.width - _HALF_BITS, shape.signed)
            yield f"{name}.high", Bits(offset + _HALF_BITS, high, True)
        else:
            yield name, bits
