"""A user's sizes and word lengths, from a TOML file."""

import os
from collections.abc import Mapping
from dataclasses import asdict, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import tomli

from bandtrack.errors import InputError
from bandtrack.fixed.config import CoreConfig

FORMAT = 1
MAX_BYTES = 1 << 16
KEYS = tuple(field.name for field in fields(CoreConfig))

ConfigSource = CoreConfig | Mapping[str, int] | str | os.PathLike[str] | None


def read_changes(source: ConfigSource) -> dict[str, int]:
    """The fields of `CoreConfig` that a file, a mapping or a whole configuration sets, checked."""
    if source is None:
        return {}
    if isinstance(source, CoreConfig):
        return asdict(source)
    if isinstance(source, Mapping):
        return _checked(source)
    path = Path(source).expanduser()
    try:
        if not (table := _parse(path)):
            raise InputError("it sets nothing: give lines such as word_bits = 16")
        return _checked(table)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _parse(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise InputError(f"a file of word lengths has at most {MAX_BYTES:,} bytes")
        return tomli.loads(raw.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(str(error.strerror)) from error
    except UnicodeDecodeError as error:
        raise InputError("it is not UTF-8 text, as TOML must be") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not TOML, with lines such as word_bits = 16: {error}") from error


def _checked(table: Mapping[str, Any]) -> dict[str, int]:
    changes: dict[str, Any] = {}
    for typed, value in table.items():
        # A board's own file has the same keys under [core].
        nested = str(typed).lower() == "core" and isinstance(value, Mapping)
        for key, setting in value.items() if nested else [(typed, value)]:
            name = str(key).lower().replace("-", "_")
            if name in changes:
                raise InputError(f"{name} is set twice")
            changes[name] = setting
    version = changes.pop("format", FORMAT)
    if type(version) is not int or version < 1:
        raise InputError(f"format is a whole number from 1, not {version!r}")
    if version > FORMAT:
        raise InputError(f"format {version} is from a later release: upgrade bandtrack")
    for name in changes:
        if name not in KEYS:
            close = get_close_matches(name, KEYS, 1)
            advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(KEYS)}"
            raise InputError(f"unknown key {name!r}: {advice}")
    CoreConfig(**changes)
    return changes
