"""`control` as Python runs it, and in the single precision of the core's control unit."""

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

from bandtrack.dataflow.graph import Graph
from bandtrack.dataflow.records import assemble, flatten, names
from bandtrack.dataflow.single import Evaluator, single
from bandtrack.dataflow.tracing import trace
from bandtrack.pipeline.engine import Measurement
from bandtrack.trackers.fast.control import Step, advance, begin_frame, next_step
from bandtrack.trackers.fast.settings import NAMES, Settings
from bandtrack.trackers.fast.state import TrackState


class ControlFunctions(NamedTuple):
    """The three functions of `control`, in one arithmetic."""

    begin_frame: Callable[[TrackState, Settings], TrackState]
    next_step: Callable[[TrackState, Settings], Step]
    advance: Callable[[TrackState, Measurement, Settings], TrackState]


DOUBLE = ControlFunctions(begin_frame, next_step, advance)


def unknown(graph: Graph, kind: Any) -> Any:
    """A record of this type whose numbers are the graph's inputs."""
    inputs = map(graph.input, input_names(kind))
    # Settings would check their values.
    if kind is Settings:
        return SimpleNamespace(**dict(zip(NAMES, inputs, strict=True)))
    return assemble(kind, inputs)


@cache
def input_names(kind: Any) -> tuple[str, ...]:
    return tuple(names(kind, (kind.__name__,)))


@cache
def traced(rounded: Callable[[float], float] = single) -> ControlFunctions:
    return ControlFunctions(
        _Traced(begin_frame, (TrackState, Settings), TrackState, rounded),
        _Traced(next_step, (TrackState, Settings), Step, rounded),
        _Traced(advance, (TrackState, Measurement, Settings), TrackState, rounded),
    )


class _Traced:
    """A function from records of the types `given` to one of the type `made`, by its graph."""

    def __init__(
        self, function: Any, given: tuple[Any, ...], made: Any, rounded: Callable[[float], float]
    ) -> None:
        graph, self._given, self._made = Graph(), given, made
        result = trace(function, *(unknown(graph, kind) for kind in given))
        self._evaluate = Evaluator(graph, list(flatten(made, result)), rounded)

    def __call__(self, *records: Any) -> Any:
        inputs: dict[str, float] = {}
        for kind, record in zip(self._given, records, strict=True):
            inputs.update(zip(input_names(kind), flatten(kind, record), strict=True))
        return assemble(self._made, self._evaluate(inputs))
