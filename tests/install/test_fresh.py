"""Installs from the package index into new environments. They share the user's simulator cache."""

import re
import shutil
import sys

import pytest

from tests.environments import ROOT, find_python, run
from tests.install.installed import Installed
from tests.install.manual import install_on_board

pytestmark = pytest.mark.slow

UV = (sys.executable, "-m", "uv", "--quiet")
NEWEST_PYTHON, OLDEST_PYTHON = "3.12", "3.10"
LIGHT = ("paper-fpga", "bacf", "amft", "camshift-pf", "wavelet-svm")
# Python, kernel and packages of the 64-bit images, or the nearest that have wheels which agree.
# `make arm` installs on 32-bit ARM itself.
JAMMY = "opencv-python-headless==4.5.4.60 matplotlib==3.5.1 pillow==9.0.1"
NOBLE = "scipy==1.11.4 opencv-python-headless==4.6.0.66 matplotlib==3.7.5 pillow==10.2.0"
IMAGES = {
    "zcu104-3.1": ("3.10", "6.6.10-xilinx-v2024.1", f"numpy==1.21.5 scipy==1.8.0 {JAMMY}"),
    "zcu104-4.0": ("3.12", "6.12.10-xilinx", f"numpy==1.26.4 {NOBLE}"),
    "kv260": ("3.10", "5.15.0-1027-xilinx-zynqmp", f"numpy==1.26.4 scipy==1.11.4 {JAMMY}"),
}


def install(folder, python, *requirements):
    run(*UV, "venv", "--python", python, folder)
    installed = Installed(folder)
    run(*UV, "pip", "install", "--python", installed.python, *requirements)
    return installed


def assert_runs_on_three_backends(installed, clip):
    found, _ = installed.run("demo")
    assert all(found["runs"][backend]["auc"] > 0.5 for backend in ("float", "fixed", "fpga"))
    assert found["identical"]
    assert installed.run("track", clip, "--backend", "fpga")[0]["auc"] > 0.7


def test_the_wheel_on_the_newest_dependencies(wheel, clip, tmp_path):
    installed = install(
        tmp_path / "newest", find_python(NEWEST_PYTHON), "--upgrade", f"{wheel}[hw]"
    )
    assert_runs_on_three_backends(installed, clip)


def test_a_git_url_on_the_oldest_dependencies(clip, tmp_path):
    # Only what uv is given directly is held to its lower bound, so it gets the dependencies too.
    oldest = "--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml", "--extra", "hw"
    source = f"bandtrack[hw] @ git+{ROOT.as_uri()}"
    installed = install(tmp_path / "oldest", find_python(OLDEST_PYTHON), *oldest, source)
    assert list(installed.folder.glob("lib/*/site-packages/numba-0.59.0.dist-info"))
    assert_runs_on_three_backends(installed, clip)
    # These reach the other kernels and libraries: scikit-learn, Jinja, and OpenCV's video.
    trackers = "--tracker", ",".join(LIGHT)
    assert len(installed.run("eval", clip.parent, *trackers)[0]["summary"]) == len(LIGHT)
    installed.run("track", clip, "--video", "overlay.mp4")
    installed.run("compare", clip)


@pytest.mark.parametrize("image", IMAGES)
def test_the_manuals_install_leaves_an_images_numpy_scipy_and_opencv_alone(
    image, wheel, clip, tmp_path
):
    """This machine's builds of the image's packages stand in, and pip is told the board's names."""
    python, release, present = IMAGES[image]
    installed = Installed(tmp_path / "image")
    run(find_python(python), "-m", "venv", installed.folder)
    options = "--python", installed.python, "--no-deps", "--no-build"
    run(*UV, "pip", "install", *options, *present.split())
    site = next(installed.folder.glob("lib/*/site-packages"))
    names = f"platform.machine = lambda: 'aarch64'; platform.release = lambda: '{release}'"
    (site / "board.pth").write_text(f"import platform; {names}\n")
    # Ubuntu's OpenCV has no record for pip to see, and its SciPy may set NumPy no upper bound.
    shutil.rmtree(next(site.glob("opencv*.dist-info")))
    record = next(site.glob("scipy-*.dist-info/METADATA"))
    record.write_text(re.sub(r"Requires-Dist: numpy.*\n", "", record.read_text()))
    install_on_board(installed.folder, wheel)
    found, _ = installed.run("track", clip)
    assert (found["backend"], found["auc"] > 0.7) == ("fixed", True)
