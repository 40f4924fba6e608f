"""What the tests of installing share: the wheel, and other versions of Python.

A Python is on the PATH as python3.10, known to pyenv or uv, or named by a variable such as
BANDTRACK_PYTHON_3_10.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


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


def build_wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))
