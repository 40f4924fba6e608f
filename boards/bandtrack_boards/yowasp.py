"""Yosys and nextpnr, from their WebAssembly packages."""

import hashlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import platformdirs

from bandtrack import cache_file
from bandtrack.errors import BandtrackError
from bandtrack_boards.cache import cache_folder
from bandtrack_hw.tools import INSTALL_EXTRA

Step = tuple[str, list[str]]  # a tool, and its arguments
_CACHE_VARIABLE = "YOWASP_CACHE_DIR"


def package_folder(tool: str) -> Path:
    """Where the package of `yosys` or `nextpnr_ecp5` is installed."""
    spec = importlib.util.find_spec(f"yowasp_{tool}")
    if spec is None or spec.origin is None:
        raise BandtrackError(f"yowasp_{tool} is missing: {INSTALL_EXTRA}")
    return Path(spec.origin).parent


def run(files: Mapping[str, str], steps: Sequence[Step], outputs: Sequence[str]) -> dict[str, str]:
    """The text of `outputs` after running `steps` in a folder that holds `files`.

    The tools are deterministic and take minutes, and the boards share most blocks, so the answer
    is cached under all that goes into it.
    """
    for tool, _ in steps:
        package_folder(tool)
    recipe = [files, steps, outputs, [version(f"yowasp_{tool}") for tool, _ in steps]]
    key = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()
    stored = cache_folder("synthesis") / key
    answer = cache_file.read(stored)
    if answer is None:
        with tempfile.TemporaryDirectory(prefix="bandtrack-synth-") as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text)
            for tool, arguments in steps:
                _run_tool(tool, arguments, Path(folder))
            made = {name: Path(folder, name).read_text() for name in outputs}
        answer = json.dumps(made).encode()
        cache_file.write(stored, answer)
    return dict(json.loads(answer))


def _run_tool(tool: str, arguments: list[str], folder: Path) -> None:
    """Name files relative to `folder`: the sandbox has a /tmp of its own."""
    program = f"import sys, yowasp_{tool} as tool; sys.exit(tool.run_{tool}(sys.argv[1:]))"
    # The log is the only place for errors: Yosys loses its console once it has run ABC.
    log = folder / "tool.log"
    # YoWASP stops if it cannot keep the tool's machine code.
    kept = os.environ.get(_CACHE_VARIABLE, platformdirs.user_cache_dir("YoWASP", appauthor=False))
    done = subprocess.run(
        [sys.executable, "-c", program, "-q", "-l", log.name, *arguments],
        cwd=folder,
        env={**os.environ, _CACHE_VARIABLE: str(cache_file.writable(Path(kept).absolute()))},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        lines = ((log.read_text() if log.exists() else "") + done.stderr).splitlines()
        errors = [line for line in lines if "ERROR" in line] or lines[-1:]
        raise BandtrackError(f"{tool} failed (status {done.returncode}): {' '.join(errors[:1])}")
