"""`bandtrack trax`, under the TraX library's own client. `make vot` runs it under the toolkit."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from trax import FileImage, Rectangle, TraxException
from trax.client import Client


def test_colour_and_thermal_frames_then_a_missing_one(tmp_path):
    random = np.random.default_rng(0)
    patch, frames = random.integers(0, 256, (6, 6)).repeat(3, 0).repeat(3, 1), []
    for index in range(5):
        thermal = np.zeros((60, 80), np.uint8)
        thermal[20:38, 10 + 2 * index : 28 + 2 * index] = patch
        images = {"color": np.full((60, 80, 3), 90, np.uint8), "ir": thermal}
        paths = {name: str(tmp_path / f"{name} {index}.png") for name in images}
        for name, image in images.items():
            cv2.imwrite(paths[name], image)
        frames.append({name: FileImage.create(path) for name, path in paths.items()})
    (tmp_path / "ir 4.png").unlink()
    command = [sys.executable, "-m", "bandtrack_host.cli", "trax", "--channels", "color,ir"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, "--backend", "fixed"], **pipes) as server:
        client = Client((server.stdin.fileno(), server.stdout.fileno()), log=lambda text: None)
        client.initialize(frames[0], [(Rectangle.create(10, 20, 18, 18), {})], {})
        for frame in frames[1:4]:
            ((region, properties),), _ = client.frame(frame, {}, [])
        assert region.bounds() == pytest.approx((16, 20, 18, 18), abs=1.5)
        assert 0.5 < float(properties["confidence"]) <= 1
        with pytest.raises(TraxException):
            client.frame(frames[4], {}, [])
        assert server.wait() == 1 and b"cannot read" in server.stderr.read()
