"""The record beside a bitstream, which ties its two files to each other and to a design."""

from __future__ import annotations

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from bandtrack import output
from bandtrack.errors import BandtrackError
from bandtrack_boards.board import Board
from bandtrack_boards.design import Design

FORMAT = 1
_SUFFIXES = (".bit", ".hwh")


def write_manifest(bitstream: Path, board: Board, design: Design, **facts: object) -> None:
    """`facts` are not checked on the board."""
    record = {
        "format": FORMAT,
        "board": board.name,
        "design": design.fingerprint,
        "clock_mhz": board.clock_mhz,
        "sha256": {suffix: _digest(bitstream.with_suffix(suffix)) for suffix in _SUFFIXES},
        "core": dict(board.core_table),
        **facts,
    }
    _write(bitstream, record)


def renew_manifest(bitstream: Path, board: Board, design: Design, inputs: str) -> Any:
    """If the core's code has changed but Vivado's `inputs` have not, update and give the record."""
    try:
        record = json.loads(bitstream.with_suffix(".json").read_bytes())
        if record["design"] == design.fingerprint or record["inputs"] != inputs:
            return None
        check_manifest(bitstream, board, replace(design, fingerprint=record["design"]))
    except (OSError, ValueError, KeyError, TypeError, BandtrackError):
        return None
    record |= {"design": design.fingerprint, "core": dict(board.core_table)}
    _write(bitstream, record)
    return record


def _write(bitstream: Path, record: object) -> None:
    output.write_text(bitstream.with_suffix(".json"), json.dumps(record, indent=2) + "\n")


def check_manifest(bitstream: Path, board: Board, design: Design) -> None:
    """Refuse a bitstream that is incomplete, damaged, stale, or for another board."""
    rebuild = f"run `bandtrack build --board {board.name}`, and copy its .bit, .hwh and .json"
    manifest = bitstream.with_suffix(".json")
    if bitstream.suffix != ".bit":
        raise BandtrackError(f"{bitstream} is not a .bit file")
    for path in (bitstream, bitstream.with_suffix(".hwh"), manifest):
        if not path.is_file():
            raise BandtrackError(f"{path} is missing: {rebuild}")
    if bitstream.with_suffix(".xsa").exists():
        raise BandtrackError(
            f"move {bitstream.with_suffix('.xsa')} away: PYNQ would read it in place of the .hwh"
        )
    try:
        record = json.loads(manifest.read_bytes())
        if record["format"] > FORMAT:
            raise BandtrackError(f"{manifest} is from a later release: upgrade bandtrack")
        built_for = record["board"], record["design"], record["clock_mhz"]
        digests = {suffix: record["sha256"][suffix] for suffix in _SUFFIXES}
    except (ValueError, KeyError, TypeError) as error:
        raise BandtrackError(f"{manifest} is not a bitstream manifest: {rebuild}") from error
    if built_for[0] != board.name:
        raise BandtrackError(f"{bitstream} is for the board {built_for[0]}, not {board.name}")
    if built_for[1:] != (design.fingerprint, board.clock_mhz):
        raise BandtrackError(
            f"{bitstream} is from another release or configuration of the core: {rebuild}"
        )
    for suffix, digest in digests.items():
        if _digest(bitstream.with_suffix(suffix)) != digest:
            raise BandtrackError(
                f"{bitstream.with_suffix(suffix)} is not the file that was built: {rebuild}"
            )


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
