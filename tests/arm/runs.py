"""`make arm`: the wheel on 32-bit ARM, installed as the manual says, against this machine."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bandtrack.synthetic import generate
from tests.arm.cortex_a9 import make_environment
from tests.environments import build_wheel
from tests.install.installed import Installed
from tests.install.manual import install_on_board


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    make_environment(folder)
    install_on_board(folder, build_wheel(tmp_path_factory.mktemp("wheel")))
    return Installed(folder, program=(folder / "bin/python", folder / "bin/bandtrack"))


@pytest.fixture(scope="module")
def with_core(arm):
    """The same, where the `fpga` backend reaches the RTL on this machine."""
    native = arm.folder / "native"
    path = shlex.quote(os.environ.get("PYTHONPATH", ""))
    native.write_text(f'#!/bin/sh\nPYTHONPATH={path} exec {shlex.quote(sys.executable)} "$@"\n')
    native.chmod(0o755)
    program = arm.python, Path(__file__).with_name("over_pipe.py"), native
    return replace(arm, program=program)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """A bright 16-bit clip with a large target, whose sums do not fit in 32 bits."""
    clip = generate(3, frames=3, size=(384, 256), target=(150, 120))
    cubes = np.stack(list(clip)).astype(float)
    path = tmp_path_factory.mktemp("generated") / "bright.npy"
    np.save(path, (cubes * (65535 / cubes.max())).astype(np.uint16))
    return path, "--box", ",".join(map(str, clip.truth[0]))


@pytest.fixture(scope="module")
def kangaroo(data):
    return (data / "hot/kangaroo",)


def on_this_machine(folder, *arguments):
    command = [sys.executable, "-m", "bandtrack_host.cli", *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(command, cwd=folder))


def boxes(folder):
    return (folder / "boxes.txt").read_text()


def test_it_is_a_32_bit_arm_without_numba(arm):
    program = "import importlib.util as u, numpy, platform as p; "
    program += "print(p.machine(), numpy.arange(1).dtype, u.find_spec('numba'))"
    printed = subprocess.check_output([arm.python, "-c", program], text=True)
    assert printed == "armv7l int32 None\n"


def test_selftest_passes_against_the_rtl(with_core):
    assert with_core.run("selftest")[0]["passed"]


@pytest.mark.parametrize(
    ("sequence", "options"), [("kangaroo", ()), ("generated", ("--bands", "paper"))]
)
def test_fast_gives_this_machines_boxes(sequence, options, request, arm, with_core, tmp_path):
    command = "track", *request.getfixturevalue(sequence), *options, "--out", "boxes.txt"
    on_this_machine(tmp_path, *command, "--backend", "fixed")
    assert arm.run(*command)[0]["backend"] == "fixed"
    assert boxes(arm.folder) == boxes(tmp_path)
    (arm.folder / "boxes.txt").unlink()
    assert with_core.run(*command, "--backend", "fpga")[0]["backend"] == "fpga"
    assert boxes(arm.folder) == boxes(tmp_path)


def test_paper_fpga_gives_this_machines_boxes(generated, arm, tmp_path):
    command = "track", *generated, "--tracker", "paper-fpga", "--out", "boxes.txt"
    on_this_machine(tmp_path, *command, "--backend", "fixed")
    arm.run(*command)
    assert boxes(arm.folder) == boxes(tmp_path)


def test_video_is_written_and_read(arm, tmp_path):
    clip = generate(frames=3, size=(96, 64), target=(20, 16)).save(tmp_path)
    arm.run("track", clip, "--video", "overlay.mp4")
    assert arm.run("info", "overlay.mp4", "--preview", "first.png")[0]["frames"] == 3


def test_a_float_tracker_says_what_it_needs(generated, arm):
    assert "needs numba" in arm.run("track", *generated, "--tracker", "bacf", status=1)[1]
