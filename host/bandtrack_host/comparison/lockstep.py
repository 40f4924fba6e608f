"""The float and the fixed engine, given the same commands."""

from bandtrack.fixed.core import CoreModel
from bandtrack.fixed.engine import CoreBackend, FixedEngine
from bandtrack.frame import Frame
from bandtrack.pipeline.core import FloatEngine
from bandtrack.pipeline.engine import Command, Measurement, Setup
from bandtrack_host.comparison.errors import StageError
from bandtrack_host.comparison.words import STAGES, measured, to_words


class Lockstep(FixedEngine):
    """A fixed engine that a float one shadows, so that both see the same windows.

    Each keeps its own model, so a stage's error takes in that of the stages and frames before.
    `core` is `model`, or something that steps it. `errors` gathers until it is cleared.
    """

    def __init__(self, model: CoreModel, core: CoreBackend) -> None:
        super().__init__(core, model.config)
        self.errors: dict[str, StageError] = {}
        self._model = model
        self._float = FloatEngine(self.grid, self.channels)

    def load(self, setup: Setup) -> None:
        super().load(setup)
        self._float.load(setup)

    def start(self, crop: Frame, command: Command) -> None:
        super().start(crop, command)
        self._float.start(crop, command)
        self._command = command

    def finish(self) -> Measurement:
        found, model = super().finish(), self._model
        exact = {**self._float.stages, **measured(self._float.finish())}
        words = {**model.stages, **measured(model.finish())}
        for stage in _compared(self._command):
            clamped = model.clamps[stage].count
            error = StageError.of(words[stage], to_words(stage, exact[stage], self.config), clamped)
            self.errors[stage] = self.errors.get(stage, StageError()) + error
        return found


def _compared(command: Command) -> list[str]:
    """The stages that a step runs, and that the two engines should agree on."""
    if command.restart:  # it trains on whatever the last track left
        return []
    left_out = set()
    if not command.learn:
        left_out |= {"model", "template"}
    if not (command.learn and command.train):
        left_out.add("filter")
    if command.anywhere:  # an unrelated place has many peaks, and either engine may take any
        left_out |= {"rival", "shift", "centred", "moments", "similarity"}
    return [stage for stage in STAGES if stage not in left_out]
