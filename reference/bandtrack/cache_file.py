"""Files of a cache, which may be lost at any time. A damaged one reads as absent.

Each ends in a checksum. A loader ignores what follows a shared library, so one can be kept so too.
"""

import hashlib
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from bandtrack import output
from bandtrack.errors import InputError

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def read(path: Path, recipe: str = "") -> bytes | None:
    """What `write` was given, if it is whole and was made by the same `recipe`."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    data, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
    return data if checksum == _checksum(data, recipe) else None


def write(path: Path, data: bytes, recipe: str = "") -> bool:
    """Keep `data`, and say whether that could be done."""
    with suppress(OSError, InputError):
        with output.atomic(path) as draft:
            draft.write_bytes(data + _checksum(data, recipe))
        return True
    return False


def writable(folder: Path) -> Path:
    """`folder`, made if need be, or else a stand-in that lasts as long as this process."""
    try:
        output.check_output(folder / "trial")
    except InputError:
        return stand_in(folder)
    return folder


def stand_in(folder: Path) -> Path:
    return Path(_temporary(folder).name)


@cache
def _temporary(folder: Path) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix=f"bandtrack-{folder.name}-")


def _checksum(data: bytes, recipe: str) -> bytes:
    return hashlib.sha256(recipe.encode() + data).digest()
