"""The guard acts when its process is killed, and only then."""

import os
import signal
import subprocess
import sys
import time

import pytest

PROGRAM = """
import os, pathlib, sys
from bandtrack_host.fabric.guard import guarded

with guarded(pathlib.Path(sys.argv[1]).touch):
    os.close(1)
    sys.stdin.read()
try:
    os.wait()
except ChildProcessError:
    os._exit(0)
"""


@pytest.fixture
def process(tmp_path):
    command = [sys.executable, "-c", PROGRAM, tmp_path / "stopped"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as started:
        assert started.stdout.read() == b""  # so the guard has closed its copy too
        assert not (tmp_path / "stopped").exists()
        yield started


@pytest.mark.parametrize("fatal", [signal.SIGKILL, signal.SIGTERM])
def test_it_outlives_the_whole_process_group(process, tmp_path, fatal):
    os.killpg(process.pid, fatal)
    deadline = time.monotonic() + 30
    while not (tmp_path / "stopped").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_it_is_gone_after_the_block_and_has_done_nothing(process, tmp_path):
    process.stdin.close()
    assert process.wait(30) == 0
    assert not (tmp_path / "stopped").exists()
