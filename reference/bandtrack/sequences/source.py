"""What every reader gives: a count of frames, and a way to read one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import Any

from bandtrack.arrays import Array
from bandtrack.errors import BandtrackError, InputError


@dataclass(frozen=True)
class Source:
    """Frames as stored, H x W or H x W x bands, of which none has been read yet."""

    length: int
    read: Callable[[int], Array]
    # The file to blame for each frame.
    file_of: Callable[[int], Path]
    files: tuple[Path, ...]
    # The numbers in the frames' file names, where they have them.
    numbers: tuple[int, ...] | None = None
    wavelengths: tuple[float, ...] | None = None
    notes: tuple[str, ...] = ()
    # A stream, such as a video, is quick only when it is read in order.
    in_order: bool = False
    # Frames a second, where the file says.
    rate: Fraction | None = None


@dataclass(frozen=True)
class Hints:
    """What the user said about the stored arrays."""

    axes: str | None = None
    variable: str | None = None
    mosaic: bool = False


def need(package: str, path: Path) -> Any:
    """Import a package that not every install has."""
    try:
        return import_module(package)
    except ModuleNotFoundError as error:
        raise InputError(f"{path} needs the package {package}: pip install {package}") from error


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever its decoder raises: each library has many errors of its own."""
    try:
        yield
    except BandtrackError:
        raise
    except MemoryError as error:
        raise InputError(f"cannot read {path}: there is not enough memory") from error
    except Exception as error:
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InputError(f"cannot read {path}: {reason or 'it is damaged'}") from error
