"""Runs on_pynq.py in environments like the boards' images, installed from a wheel.

The environments are kept beside the checkout's own, as .venv-pynq-*.
"""

import os

import pytest

from bandtrack_boards import load_board
from bandtrack_boards.design import tracker_design
from bandtrack_boards.export import export_core
from bandtrack_sim.library import simulator_library
from tests.environments import ROOT, build_wheel, find_python, run
from tests.probe import probe_design

pytestmark = pytest.mark.slow

IMAGES = {
    "3.0.1": ("3.10", "numpy==1.26.4 scipy==1.11.4 opencv-python-headless==4.5.4.60 pycparser<3"),
    "3.1.2": ("3.10", "numpy==1.21.5 scipy==1.8.0 opencv-python-headless==4.5.4.60 pycparser<3"),
    "4.0.0": ("3.12", "numpy==1.26.4 scipy==1.11.4 opencv-python-headless==4.6.0.66"),
}
COMMON = "tomli platformdirs filelock click pytest"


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
    return build_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.mark.parametrize(
    ("pynq_version", "name"),
    [("3.1.2", "pynq-z2"), ("3.1.2", "zcu104"), ("4.0.0", "zcu104"), ("3.0.1", "kv260")],
)
def test_the_board_path(pynq_version, name, wheel, tmp_path):
    python, board = image(pynq_version), load_board(name)
    run(python, "-m", "pip", "install", "-q", "--no-index", "--no-deps", "--force-reinstall", wheel)
    probe = probe_design(board.core_table["bus_bits"])
    export_core(board, tracker_design(board), tmp_path)
    variables = {
        "PYTHONPATH": "",
        "BOARD": name,
        "PYNQ_VERSION": pynq_version,
        "PROBE_LIBRARY": str(simulator_library(probe)),
        "CORE_LIBRARY": str(simulator_library(tracker_design(board))),
        "FINGERPRINT": probe.fingerprint,
        "EXPORTED": str(tmp_path),
    }
    command = ["-m", "pytest", "-q", "--noconftest", "-p", "no:cacheprovider"]
    run(python, *command, "tests/host/on_pynq.py", cwd=ROOT, env={**os.environ, **variables})
