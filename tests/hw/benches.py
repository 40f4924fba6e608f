"""The test that runs each bench on a small configuration.

`python -m tests.hw.benches NAME` runs one, and leaves its waveform and test vectors in build/.
"""

import os
import subprocess
import sys
from pathlib import Path

import click

ROOT = Path(__file__).parents[2]
FILTER_PARTS = (
    *("fft", "correlate", "peak", "rival", "shift", "size", "similarity"),
    *("blend", "template", "train", "box_filter"),
)
# Those whose lanes do more than stand side by side.
MEETING = ("correlate", "size", "similarity", "train", "box_filter")
TESTS = {
    "registers": "axi/test_axi.py::test_register_file",
    "reader": "axi/test_axi.py::test_reader[64]",
    "writer": "axi/test_axi.py::test_writer[64]",
    "camera": "test_camera.py::test_the_camera[128]",
    "scheduler": "test_scheduler.py::test_the_scheduler",
    "control": "test_control.py::test_the_control_unit[2]",
    "float_unit": "test_control.py::test_the_float_unit[4000]",
    "swap": "test_scheduler.py::test_the_swap[64]",
    "crop_reader": "test_fetch.py::test_several_ports[64-3]",
    "fetch": "test_fetch.py::test_the_fetch[64-25]",
    "statistics": "test_statistics.py::test_a_small_block_on_every_kind_of_frame",
    "planes": "test_planes.py::test_every_kind_of_crop[64-25]",
    "resample": "test_resample.py::test_every_kind_of_window[3]",
    "orientation": "features/test_features.py::test_orientation[wide]",
    "normalise": "features/test_features.py::test_normalise[wide]",
    "histograms": "features/test_features.py::test_histograms[wide]",
    "likelihood": "features/test_features.py::test_likelihood[wide]",
    "projection": "features/test_features.py::test_projection[config1]",
    "features": "features/test_features.py::test_the_joined_stages[wide]",
    **{name: f"test_filter.py::test_tiny_block[{name}]" for name in FILTER_PARTS},
    **{name: f"test_filter.py::test_block_with_lanes[{name}]" for name in MEETING},
    "filter": "test_filter.py::test_tiny_filter",
    "core": "test_core.py::test_the_tiny_core_on_icarus",
}


def run_pytest(arguments, environment, **options):
    """A pytest of its own, which takes slow tests too."""
    command = [sys.executable, "-m", "pytest", "-q", "-m", "", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, cwd=ROOT, env={**os.environ, **environment}, **options)


def node(block):
    return f"tests/hw/{TESTS[block]}"


@click.command()
@click.argument("block", type=click.Choice(list(TESTS), case_sensitive=False))
def main(block):
    """Run BLOCK's bench, and leave its waveform and test vectors."""
    folders = {"WAVEFORMS": str(ROOT / "build/waves"), "VECTORS": str(ROOT / "build/vectors")}
    status = run_pytest([node(block)], folders).returncode
    for kind, folder in folders.items():
        click.echo(f"{kind.lower()}: {folder}")
    sys.exit(status)


if __name__ == "__main__":
    main()
