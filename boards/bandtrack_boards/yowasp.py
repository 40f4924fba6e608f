"""Yosys and nextpnr, from their WebAssembly packages."""

import importlib.util
import subprocess
import sys
from pathlib import Path

from bandtrack.errors import BandtrackError
from bandtrack_hw.tools import INSTALL_EXTRA


def package_folder(tool: str) -> Path:
    """Where the package of `yosys` or `nextpnr_ecp5` is installed."""
    spec = importlib.util.find_spec(f"yowasp_{tool}")
    if spec is None or spec.origin is None:
        raise BandtrackError(f"yowasp_{tool} is missing: {INSTALL_EXTRA}")
    return Path(spec.origin).parent


def run(tool: str, arguments: list[str], folder: Path) -> None:
    """Run a tool in `folder`. Name files relative to it: the sandbox has a /tmp of its own."""
    package_folder(tool)
    program = f"import sys, yowasp_{tool} as tool; sys.exit(tool.run_{tool}(sys.argv[1:]))"
    # The log is the only place for errors: Yosys loses its console once it has run ABC.
    log = folder / "tool.log"
    done = subprocess.run(
        [sys.executable, "-c", program, "-q", "-l", log.name, *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        lines = ((log.read_text() if log.exists() else "") + done.stderr).splitlines()
        errors = [line for line in lines if "ERROR" in line] or lines[-1:]
        raise BandtrackError(f"{tool} failed (status {done.returncode}): {' '.join(errors[:1])}")
