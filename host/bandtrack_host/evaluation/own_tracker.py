"""A user's tracker, named as `module:factory` or `file.py:factory`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from bandtrack.adapters import answered_result
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack.tracker import Result, Tracker
from bandtrack_host.running.choice import TrackerChoice


@dataclass(frozen=True)
class OwnChoice(TrackerChoice):
    """`tracker` names the factory. `home` is searched first, in workers too."""

    home: Path = field(default_factory=Path.cwd)

    def __post_init__(self) -> None:
        self._factory()

    @property
    def module(self) -> ModuleType:
        name, folder = self.tracker.rpartition(":")[0], self.home
        file = folder / Path(name).expanduser() if name.endswith(".py") else None
        if file is not None:
            if not file.is_file():
                raise InputError(f"--tracker {self.tracker}: there is no file {file}")
            name, folder = file.stem, file.parent
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
        try:
            module = import_module(name)
        except Exception as error:  # The module is the user's, and may raise anything.
            raise InputError(f"--tracker {self.tracker}: cannot import it: {error!r}") from error
        if file is not None and Path(module.__file__ or "").resolve() != file.resolve():
            raise InputError(
                f"--tracker {self.tracker}: another module is called {name}; rename it"
            )
        return module

    @property
    def settings(self) -> dict[str, Any]:
        declared = getattr(self._factory(), "settings", None)
        try:
            return {"tracker": self.tracker, "own": json.loads(json.dumps(declared))}
        except (TypeError, ValueError) as error:
            raise InputError(f"the settings of {self.tracker} must suit JSON: {error}") from error

    @contextmanager
    def open(self, sensor: Sensor | None = None) -> Iterator[Tracker]:
        yield _Wrapped(self._factory()(), sensor)

    def _factory(self) -> Any:
        module, name = self.module, self.tracker.rpartition(":")[2]
        factory = getattr(module, name, None)
        if not callable(factory):
            raise InputError(
                f"--tracker {self.tracker}: its module has no class or function {name}"
            )
        return factory


class _Wrapped(Tracker):
    """Gives cubes to anything with `init` and `update`, and takes its answer in any usual form."""

    def __init__(self, own: Any, sensor: Sensor | None) -> None:
        super().__init__(sensor)
        self._own = own

    @property
    def bands(self) -> tuple[int, ...]:
        return self._own.bands if isinstance(self._own, Tracker) else ()

    def _start(self, frame: Frame, box: Box) -> None:
        self._own.init(frame.cube(), box)

    def _track(self, frame: Frame) -> Result:
        return answered_result(self._own.update(frame.cube()), missed=Box(*[np.nan] * 4))
