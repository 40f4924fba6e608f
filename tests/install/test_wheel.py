"""The wheel without extras, offline: its dependencies are links to those of this environment."""

import sys
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
import tomli
from packaging.requirements import Requirement

from bandtrack_hw.tools import INSTALL_EXTRA
from tests.environments import ROOT, run
from tests.install.installed import Installed, finish

PROJECT = tomli.loads((ROOT / "pyproject.toml").read_text())


def is_litter(name):
    return name == "__pycache__" or name.startswith(".")


def needed(requirements, found):
    """Add to `found` each distribution that the requirements pull in, with no extras."""
    for requirement in map(Requirement, requirements or ()):
        applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if applies and requirement.name not in found:
            found[requirement.name] = metadata.distribution(requirement.name)
            needed(found[requirement.name].requires, found)
    return found


@pytest.fixture(scope="module")
def base(wheel, tmp_path_factory):
    """An install in which nothing can be cached beside the source, as in a read-only folder."""
    folder = tmp_path_factory.mktemp("base")
    venv.create(folder, symlinks=True)
    installed = Installed(folder, {"XDG_CACHE_HOME": str(folder / "cache")})
    options = "--quiet", "--offline", "--no-cache", "--no-deps", "--python", installed.python
    run(sys.executable, "-m", "uv", "pip", "install", *options, wheel)
    site = next(folder.glob("lib/*/site-packages"))
    # A file in a folder's place stops root too.
    for package in {path.parent for path in site.glob("bandtrack*/**/*.py")}:
        (package / "__pycache__").touch()
    for distribution in needed(PROJECT["project"]["dependencies"], {}).values():
        for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(distribution.locate_file(name))
    return installed


@pytest.fixture(scope="module")
def first_runs(base, clip):
    """Two at once, with nothing compiled yet."""
    processes = [base.start("track", clip, "--out", f"{name}.txt") for name in "ab"]
    return [finish(process) for process in processes]


def test_it_holds_every_file_of_the_packages_and_no_other(wheel):
    packages = [
        ROOT / path for path in PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    ]
    assert set(packages) == {path.parent for path in ROOT.glob("*/bandtrack*/__init__.py")}
    sources = {
        path.relative_to(package.parent).as_posix()
        for package in packages
        for path in package.rglob("*")
        if path.is_file() and not any(map(is_litter, path.relative_to(package).parts))
    }
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == sources
    assert {Path(name).suffix for name in held} > {".toml", ".tcl", ".cpp", ".html", ".typed"}


def test_two_first_runs_share_the_users_kernel_cache(base, clip, first_runs):
    assert any("compiling kernels" in said for _, said in first_runs)
    assert list(base.folder.glob("cache/numba/**/*.kernel"))
    found, said = base.run("track", clip, "--out", "c.txt")
    assert "compiling" not in said
    assert found["auc"] > 0.7
    assert len({(base.folder / f"{name}.txt").read_text() for name in "abc"}) == 1


def test_the_boxes_do_not_depend_on_which_kernels_were_cached(base, clip, first_runs):
    """`correlate` is called both from Python and from another kernel."""
    (compiled,) = base.folder.glob("cache/numba/**/correlate.*.kernel")
    compiled.unlink()
    base.run("track", clip, "--out", "d.txt")
    assert (base.folder / "d.txt").read_text() == (base.folder / "a.txt").read_text()


def test_track_runs_in_fixed_point_and_says_how_to_get_the_rtl(base, clip):
    assert base.run("track", clip, "--backend", "fixed")[0]["auc"] > 0.7
    assert INSTALL_EXTRA in base.run("track", clip, "--backend", "fpga", status=1)[1]


@pytest.mark.usefixtures("first_runs")
def test_the_demo_runs_on_two_backends_and_says_how_to_get_the_third(base):
    found, said = base.run("demo")
    assert found["runs"]["float"]["auc"] > 0.5 and found["runs"]["fixed"]["auc"] > 0.5
    assert "fpga" not in found["runs"]
    assert INSTALL_EXTRA in said
    assert all((base.folder / found[name]).stat().st_size for name in ("animation", "plot"))
