"""Writing files so that nothing is lost: whole or not at all, and never over an input."""

import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bandtrack.errors import InputError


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
