"""The install on a board, run as the manual gives it."""

import os
import shutil
import subprocess

from tests.environments import ROOT, run

_KEPT = """
import cv2, numpy, scipy.linalg
print([(module.__version__, module.__file__) for module in (cv2, numpy, scipy)])
"""


def install_on_board(environment, wheel):
    """Run the manual's pip commands in `environment`, and fail if they change the image's own."""
    lines = map(str.strip, (ROOT / "docs/pynq-z2.md").read_text().splitlines())
    commands = [line for line in lines if line.startswith("pip ")]
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["PATH"] = f"{environment / 'bin'}{os.pathsep}{variables['PATH']}"
    options = {"cwd": environment, "env": variables}
    shutil.copy(wheel, environment)
    before = subprocess.check_output(["python", "-c", _KEPT], **options)
    run("bash", "-e", "-c", "\n".join(commands), **options)
    assert subprocess.check_output(["python", "-c", _KEPT], **options) == before
    assert (environment / "bin/bandtrack").exists()
