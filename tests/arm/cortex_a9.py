"""An emulated Cortex-A9, laid out like a PYNQ image: Debian's armhf packages under qemu-arm.

The packages are unpacked once into the cache folder, which is safe to delete.
"""

import hashlib
import inspect
import shlex
import shutil
import tempfile
from pathlib import Path

from bandtrack_boards.cache import cache_folder
from bandtrack_hw.tools import require_programs
from tests.environments import run

SUITE = "bookworm"
# What an image brings, and pip would otherwise have to compile.
PACKAGES = [
    *(f"python3-{name}" for name in ("pip", "numpy", "scipy", "opencv", "matplotlib", "jinja2")),
    *("libblas3", "liblapack3"),
]
_LIBRARIES = "usr/lib/arm-linux-gnueabihf"
_PLOT_DATA = "usr/lib/python3/dist-packages/matplotlib/mpl-data"


def root_filesystem():
    key = hashlib.sha256(repr((SUITE, PACKAGES, inspect.getsource(_unpack))).encode()).hexdigest()[
        :16
    ]
    root = cache_folder("arm") / key
    if not root.exists():
        require_programs("an ARM file system", "mmdebstrap")
        root.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root.parent) as folder:
            draft = Path(folder, "root")
            _unpack(draft)
            draft.rename(root)
    return root


def _unpack(root):
    # This variant runs none of the packages' scripts, and this mode needs no privileges.
    options = "--variant=extract", "--mode=chrootless", "--architectures=armhf"
    run("mmdebstrap", "--quiet", *options, f"--include={','.join(PACKAGES)}", SUITE, root)
    # Those scripts would have made these links.
    for name in "blas", "lapack":
        (root / _LIBRARIES / f"lib{name}.so.3").symlink_to(f"{name}/lib{name}.so.3")
    # Debian's Matplotlib otherwise looks for its data and settings at absolute paths.
    (root / _PLOT_DATA).symlink_to("../../../../share/matplotlib/mpl-data")
    # qemu looks here first for every path. Devices, users and the network are to be this machine's.
    for name in "dev", "etc", "proc", "run", "sys", "tmp", "var":
        shutil.rmtree(root / name, ignore_errors=True)


def make_environment(folder):
    """A virtual environment that sees the system's packages, as an image's pynq-venv does."""
    root, python = root_filesystem(), folder / "bin" / "python"
    python.parent.mkdir(parents=True)
    settings = f"home = {root / 'usr/bin'}\ninclude-system-site-packages = true\n"
    (folder / "pyvenv.cfg").write_text(settings)
    # pip reads the interpreter's own file to learn that ARM wheels suit it, so that is no script.
    interpreter = python.with_name("python3")
    interpreter.symlink_to(root / "usr/bin/python3")
    options = "-cpu", "cortex-a9", "-L", root, "-E", f"MATPLOTLIBRC={root / _PLOT_DATA}"
    _write_script(python, ("qemu-arm", *options, interpreter))
    _write_script(python.with_name("pip"), (python, "-m", "pip"))


def _write_script(path, command):
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)
