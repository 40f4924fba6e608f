"""Writing files so that nothing is lost: whole or not at all, and never over an input."""

import hashlib
import json
import os
import tempfile
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bandtrack.errors import InputError, some

# In the metadata of the pictures that bandtrack draws.
SIGNATURE = "drawn by bandtrack"
# In a folder of outputs: the digest of each file that bandtrack put there.
_WRITTEN = ".bandtrack.json"


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a file that cannot be written or is one of `inputs`. Call it before the work starts.

    Missing folders above the file are made.
    """
    try:
        if path.exists():
            if not path.is_file():
                kind = "a folder" if path.is_dir() else "not a regular file"
                raise InputError(f"cannot write {path}: it is {kind}")
            if any(other.exists() and path.samefile(other) for other in inputs):
                raise InputError(f"will not write over {path}: it is an input")
            if not os.access(path, os.W_OK):
                raise InputError(f"cannot write {path}: it is read-only")
        folder = path.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except FileExistsError as error:
        raise InputError(f"cannot write {path}: {error.filename} is not a folder") from error
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def check_own(folder: Path, names: Collection[str], known: Collection[str] = ()) -> None:
    """Refuse to replace files whose names the user did not choose, unless bandtrack wrote them
    and they are unchanged. `known` names more that are bandtrack's.
    """
    written, foreign = _written(folder), []
    for name in names:
        if (path := folder / name).exists():
            check_output(path)
            foreign += [name] * (name not in known and written.get(name) != _digest(path))
    if foreign:
        raise InputError(
            f"will not write over {some(foreign)} in {folder}, which bandtrack did not write or "
            "which changed since: move them, or give another --out"
        )
    check_output(folder / _WRITTEN)


@contextmanager
def owning(folder: Path, names: Collection[str], known: Collection[str] = ()) -> Iterator[None]:
    """Let the block write or remove these files, and remember them as bandtrack's."""
    check_own(folder, names, known)
    try:
        yield
    finally:
        made = {name: _digest(folder / name) for name in names if (folder / name).is_file()}
        write_text(folder / _WRITTEN, json.dumps(_written(folder) | made, indent=2) + "\n")


def has_own_files(folder: Path) -> bool:
    return (folder / _WRITTEN).exists()


def _written(folder: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / _WRITTEN).read_bytes()))
    return {}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a hidden path with the same suffix, which replaces `path` if the block succeeds."""
    check_output(path)
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace", newline="")
