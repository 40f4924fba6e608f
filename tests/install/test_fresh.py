"""Installs from the package index into new environments. They share the user's simulator cache."""

import subprocess
import sys
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from tests.environments import ROOT, find_python, run
from tests.install.installed import Installed

pytestmark = pytest.mark.slow

UV = (sys.executable, "-m", "uv", "--quiet")
NEWEST_PYTHON, OLDEST_PYTHON = "3.12", "3.10"
LIGHT = ("paper-fpga", "bacf", "amft", "camshift-pf", "wavelet-svm")
# What each image has, and may not lose: PYNQ's own packages are built against them.
IMAGES = {
    "pynq-z2": ("3.10", "armv7l", "5.15.19-xilinx-v2022.1", "numpy==1.21.5 scipy==1.8.0"),
    "zcu104": ("3.10", "aarch64", "6.6.10-xilinx-v2024.1", "numpy==1.21.5 scipy==1.8.0"),
    "zcu104-4.0": ("3.12", "aarch64", "6.12.10-xilinx", "numpy==1.26.4 scipy==1.11.4"),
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
def test_the_base_install_leaves_a_pynq_images_numpy_and_opencv_alone(image, wheel):
    """No resolver can be told the kernel's release, so the markers are settled before it runs."""
    python, machine, release, present = IMAGES[image]
    markers = {"platform_machine": machine, "platform_release": release, "extra": ""}
    declared = next(metadata.distributions(path=[str(wheel)])).requires
    wanted = [
        f"{requirement.name}{requirement.specifier}"
        for requirement in map(Requirement, declared)
        if not requirement.marker or requirement.marker.evaluate(markers)
    ]
    # uv knows no 32-bit ARM, and no dependency's own requirements tell it from the other.
    target = "--python-version", python, "--python-platform", "aarch64-manylinux_2_35"
    command = [*UV, "pip", "compile", "-", *target, "--no-header", "--no-annotate"]
    text = "\n".join([*wanted, *present.split()])
    resolved = subprocess.check_output(command, input=text, text=True).split()
    assert set(present.split()) < set(resolved)
    assert not [pin for pin in resolved if pin.startswith(("opencv", "numba", "amaranth"))]
