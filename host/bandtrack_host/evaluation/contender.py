"""A tracker under test: its name in reports, its folder, and all that decides its boxes."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bandtrack.catalogue import BACKENDS, TRACKERS, check_pair
from bandtrack.errors import InputError
from bandtrack_host.evaluation.dataset import Reading
from bandtrack_host.evaluation.own_tracker import OwnChoice
from bandtrack_host.running import truth_bands
from bandtrack_host.running.choice import TrackerChoice, configurable, default_backend, guidable

LEAK_LABEL = "[bands from truth]"
_MAX_FOLDER = 100
# The packages whose code decides each backend's boxes.
_PACKAGES = {
    "float": ("bandtrack",),
    "fixed": ("bandtrack", "bandtrack_boards"),
    "fpga": (
        *("bandtrack", "bandtrack_boards", "bandtrack_firmware"),
        *("bandtrack_hw", "bandtrack_sim", "bandtrack_host"),
    ),
}


@dataclass(frozen=True)
class Contender:
    choice: TrackerChoice
    false_colour: bool = False  # runs on HOT's false-colour frames

    @property
    def label(self) -> str:
        choice = self.choice
        words = [choice.tracker]
        if choice.backend != "float":
            words += [choice.backend, choice.board]
        for name, value in sorted({**choice.changes, **choice.options}.items()):
            if name != truth_bands.OPTION:
                words.append(
                    f"{name}={','.join(map(str, value)) if isinstance(value, list) else value}"
                )
        words += ["guided"] * bool(choice.guide)
        words += ["false-colour"] * self.false_colour
        return " ".join(words + [LEAK_LABEL] * self.leaks)

    @property
    def leaks(self) -> bool:
        return bool(self.choice.options.get(truth_bands.OPTION))

    @property
    def resumable(self) -> bool:
        """A user's tracker may read weights or settings that we cannot see, unless it says so."""
        return not isinstance(self.choice, OwnChoice) or self.choice.settings["own"] is not None

    def folder(self, reading: Reading) -> str:
        """Other options get another folder, so that a trial never replaces a whole run."""
        text = " ".join([self.label, *(f"{k}={v}" for k, v in _given(reading).items())])
        plain = text.replace(LEAK_LABEL, "bands-from-truth").replace(" ", "_")
        safe = re.sub(r"[^\w+=,.-]", "-", plain).lstrip(".-")[:_MAX_FOLDER]
        return safe if safe == plain else f"{safe}-{_digest(ascii(text).encode())[:6]}"

    def settings(self, reading: Reading) -> dict[str, Any]:
        """As the record stores them. `code` changes with any edit to the source."""
        choice = self.choice
        names, own = _PACKAGES[choice.backend], []
        if isinstance(choice, OwnChoice):
            own = [_source_digest((choice.module.__name__.partition(".")[0],))]
        settings = {
            **choice.settings,
            **_given(reading),
            "code": "+".join([_source_digest(names), *own]),
        }
        if self.false_colour:
            settings["false_colour"] = True
        stored: dict[str, Any] = json.loads(json.dumps(settings))
        return stored


def choose(
    trackers: Sequence[str],
    backends: Sequence[str],
    board: str,
    options: Mapping[str, Any],
    config: Mapping[str, int] | None = None,
    guide: Path | None = None,
) -> tuple[list[Contender], list[str]]:
    """Each tracker on each backend that it has, and notes on the pairs that do not exist."""
    contenders, notes = [], []
    for name in dict.fromkeys(name if ":" in name else name.lower() for name in trackers):
        if ":" in name:
            contenders.append(Contender(OwnChoice(name)))
            continue
        if name not in TRACKERS:
            raise InputError(
                f"unknown tracker {name!r}: choose from {', '.join(TRACKERS)}, "
                "or give your own as module:factory"
            )
        wanted = list(dict.fromkeys(backends)) or [default_backend(name, config is not None)]
        usable = [backend for backend in wanted if backend in TRACKERS[name].backends]
        for backend in wanted:
            if not usable or backend not in BACKENDS:
                check_pair(name, backend)
        notes += [f"{name} has no {backend} backend" for backend in wanted if backend not in usable]
        own = config or {} if configurable(name) else {}
        steer = guide if guidable(name) else None
        contenders += [
            Contender(TrackerChoice(name, one, board, options, own, steer)) for one in usable
        ]
    if guide and not any(contender.choice.guide for contender in contenders):
        raise InputError("--guide steers fast, which is not among these trackers")
    if config and not any(contender.choice.config for contender in contenders):
        raise InputError("none of these trackers has a fixed-point form, so none takes --config")
    for contender in contenders:
        _check_options(contender.choice)
    return contenders, notes


def _check_options(choice: TrackerChoice) -> None:
    """Make the tracker once, so that a wrong option is one error and not one for each video."""
    if not isinstance(choice, OwnChoice):
        options = {k: v for k, v in choice.options.items() if k != truth_bands.OPTION}
        with replace(choice, options=options).open():
            pass


def _given(reading: Reading) -> dict[str, str]:
    given: dict[str, Any] = vars(reading) | {"camera": reading.camera and reading.camera.digest}
    return {name: value for name, value in given.items() if value is not None}


@cache
def _source_digest(packages: tuple[str, ...]) -> str:
    files: list[Path] = []
    for spec in filter(None, map(find_spec, packages)):
        folders = spec.submodule_search_locations or []
        files += [path for folder in folders for path in sorted(Path(folder).rglob("*"))]
        files += [] if folders or spec.origin is None else [Path(spec.origin)]
    sources = (path for path in files if path.suffix in (".py", ".toml") and path.is_file())
    return _digest(b"\0".join(path.read_bytes() for path in sources))[:12]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
