"""Builds a bitstream with Vivado."""

from __future__ import annotations

import hashlib
import logging
import shutil
import subprocess
from dataclasses import asdict, dataclass, fields
from importlib.metadata import version
from pathlib import Path

import filelock

from bandtrack import output
from bandtrack.errors import BandtrackError
from bandtrack_boards import scripts
from bandtrack_boards.board import BITSTREAM_NAME, Board
from bandtrack_boards.design import Design
from bandtrack_boards.manifest import renew_manifest, write_manifest

LOG_NAME = "bandtrack_build.log"
_SCRIPTS = ("bandtrack_design.tcl", "bandtrack_build.tcl")
_LOG = logging.getLogger("bandtrack")


@dataclass(frozen=True)
class Outcome:
    setup_slack_ns: float
    hold_slack_ns: float
    vivado: str


def find_vivado() -> str:
    program = shutil.which("vivado")
    if program is None:
        raise BandtrackError(
            "Vivado is not on the PATH: install 2024.1 and source its settings64.sh "
            "(`bandtrack export` and `bandtrack synth` work without it)"
        )
    return str(Path(program).absolute())


def build_bitstream(board: Board, design: Design, folder: Path) -> Outcome:
    """Leave bandtrack.bit, .hwh and .json in `folder`. A build that fails leaves the old ones."""
    from bandtrack_boards.export import export_core

    program = find_vivado()
    bitstream, project = folder / BITSTREAM_NAME, folder / "bandtrack_project"
    output.check_output(bitstream)
    try:
        with filelock.FileLock(folder / ".bandtrack_build.lock", timeout=0):
            export_core(board, design, folder)
            paths = [folder / name for name in _SCRIPTS]
            for path in paths:
                scripts.check_current(path)
            texts = map(Path.read_bytes, [folder / "bandtrack.v", *paths])
            inputs = hashlib.sha256(b"".join(texts)).hexdigest()
            # An edited script may read files that are not known here.
            known = not any(map(scripts.is_edited, paths))
            if known and (record := renew_manifest(bitstream, board, design, inputs)):
                _LOG.info("the Verilog is the same, so only the manifest is written again")
                return Outcome(*(record[field.name] for field in fields(Outcome)))
            _LOG.info(f"running Vivado, whose output goes to {folder / LOG_NAME}")
            outcome = _run(program, folder, project)
            for suffix in (".bit", ".hwh"):
                with output.atomic(bitstream.with_suffix(suffix)) as draft:
                    shutil.copyfile(project / f"system{suffix}", draft)
            facts = {"bandtrack": version("bandtrack"), "inputs": inputs, **asdict(outcome)}
            write_manifest(bitstream, board, design, **facts)
    except filelock.Timeout as error:
        raise BandtrackError(f"another build is running in {folder}") from error
    return outcome


def _run(program: str, folder: Path, project: Path) -> Outcome:
    record, log = project / "outcome.txt", folder / LOG_NAME
    record.unlink(missing_ok=True)
    command = [program, "-mode", "batch", "-nojournal", "-nolog", "-source", "bandtrack_build.tcl"]
    with log.open("w") as file:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.STDOUT
        )
    words = record.read_text().split() if record.exists() else []
    outcome = Outcome(float(words[0]), float(words[1]), words[2]) if len(words) == 3 else None
    if outcome and min(outcome.setup_slack_ns, outcome.hold_slack_ns) < 0:
        raise BandtrackError(
            f"timing is not met (set-up slack {outcome.setup_slack_ns} ns, hold slack "
            f"{outcome.hold_slack_ns} ns), so no bitstream is kept: see {project / 'timing.rpt'}"
        )
    if done.returncode or outcome is None:
        lines = log.read_text(errors="replace").splitlines()
        cause = next((f" ({line})" for line in lines if line.startswith("ERROR")), "")
        raise BandtrackError(f"Vivado failed{cause}: see {log}")
    return outcome
