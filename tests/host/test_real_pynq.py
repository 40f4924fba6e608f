"""Runs on_pynq.py in environments like the boards' images, installed from a wheel.

Each needs its Python: on the PATH as python3.10, known to pyenv or uv, or named by a variable such
as BANDTRACK_PYTHON_3_10. The environments are kept beside the checkout's own, as .venv-pynq-*.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from bandtrack_boards import load_board
from bandtrack_boards.design import tracker_design
from bandtrack_boards.export import export_core
from bandtrack_sim.library import simulator_library
from tests.probe import probe_design

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
IMAGES = {
    "3.1.2": ("3.10", "numpy==1.21.5 scipy==1.8.0 opencv-python-headless==4.5.4.60 pycparser<3"),
    "4.0.0": ("3.12", "numpy==1.26.4 scipy==1.11.4 opencv-python-headless==4.6.0.66"),
}
COMMON = "tomli platformdirs filelock click pytest"


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def find_python(version):
    variable = f"BANDTRACK_PYTHON_{version.replace('.', '_')}"
    if variable in os.environ:
        return os.environ[variable]
    own_path = ["-c", "import sys; print(sys.executable)"]
    # A pyenv shim answers only for the version that it is told to be.
    environment = {**os.environ, "PYENV_VERSION": version}
    for command in (
        [f"python{version}", *own_path],
        ["pyenv", "exec", f"python{version}", *own_path],
        ["uv", "python", "find", version],
    ):
        with suppress(OSError, subprocess.CalledProcessError):
            return subprocess.check_output(command, env=environment, text=True).strip()
    pytest.fail(f"Python {version} is needed: install it, or name it in {variable}")


def image(pynq_version):
    python_version, packages = IMAGES[pynq_version]
    requirements = f"pynq=={pynq_version} {packages} {COMMON}"
    folder = ROOT / f".venv-pynq-{pynq_version}"
    stamp, python = folder / "requirements.txt", folder / "bin" / "python"
    if not stamp.exists() or stamp.read_text() != requirements:
        run(find_python(python_version), "-m", "venv", "--clear", folder)
        run(python, "-m", "pip", "install", "-q", "--no-compile", *requirements.split())
        stamp.write_text(requirements)
    return python


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize(
    ("pynq_version", "name"), [("3.1.2", "pynq-z2"), ("3.1.2", "zcu104"), ("4.0.0", "zcu104")]
)
def test_the_board_path(pynq_version, name, wheel, tmp_path):
    python, board = image(pynq_version), load_board(name)
    run(python, "-m", "pip", "install", "-q", "--no-index", "--no-deps", "--force-reinstall", wheel)
    probe = probe_design(board.core_table["bus_bits"])
    export_core(board, probe, tmp_path)
    variables = {
        "BOARD": name,
        "PYNQ_VERSION": pynq_version,
        "PROBE_LIBRARY": str(simulator_library(probe)),
        "CORE_LIBRARY": str(simulator_library(tracker_design(board))),
        "FINGERPRINT": probe.fingerprint,
        "EXPORTED": str(tmp_path),
    }
    command = ["-m", "pytest", "-q", "--noconftest", "-p", "no:cacheprovider"]
    run(python, *command, "tests/host/on_pynq.py", cwd=ROOT, env={**os.environ, **variables})
