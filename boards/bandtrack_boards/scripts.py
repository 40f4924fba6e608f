"""Generated Tcl, which users may edit. A first line with its checksum shows whether they have."""

import hashlib
import logging
import re
from pathlib import Path

from bandtrack import output
from bandtrack.errors import BandtrackError

SUFFIXES = (".tcl", ".xdc")
_STAMP = "# bandtrack checksum {}: keep this line, and your edits will be kept.\n"
_STAMP_PATTERN = re.compile(rb"# bandtrack checksum (\w+).*\n")


def write_script(path: Path, text: str) -> None:
    """Leave an edited script alone. If it stems from other text, put this beside it, as .new."""
    checksum, offered = _checksum(text.encode()), _offered(path)
    stamped = _STAMP.format(checksum) + text
    edited = is_edited(path)
    if edited and _parts(path)[0] != checksum:
        if not is_edited(offered):
            output.write_text(offered, stamped)
        logging.getLogger("bandtrack").info(_advice(path))
        return
    if edited:
        logging.getLogger("bandtrack").info(f"keeping your edits to {path}")
    else:
        output.write_text(path, stamped)
    if offered.exists() and not is_edited(offered):
        offered.unlink()


def check_current(path: Path) -> None:
    """Refuse a script that `write_script` found to be for another board, clock or release."""
    if is_edited(path) and _offered(path).exists():
        raise BandtrackError(_advice(path))


def is_edited(path: Path) -> bool:
    if not path.is_file():
        return False
    checksum, body = _parts(path)
    return checksum != _checksum(body)


def _parts(path: Path) -> tuple[str | None, bytes]:
    """The checksum that a script was written with, and the rest of it."""
    data = path.read_bytes().replace(b"\r\n", b"\n")
    stamp = _STAMP_PATTERN.search(data)
    return (stamp[1].decode(), data.replace(stamp[0], b"", 1)) if stamp else (None, data)


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _offered(path: Path) -> Path:
    return path.with_name(f"{path.name}.new")


def _advice(path: Path) -> str:
    return (
        f"{path} is out of date, and may hold your edits: "
        f"make them in {_offered(path).name} and rename that, or delete both"
    )
