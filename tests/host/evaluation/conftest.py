import json

import cv2
import numpy as np
import pytest

from bandtrack_host.cli import main


@pytest.fixture
def write_video():
    """Writes a square that moves right, with its truth. `tile` makes 16-bit mosaics."""

    def write(folder, truth="groundtruth_rect.txt", frames=4, tile=None, step=2):
        folder.mkdir(parents=True, exist_ok=True)
        rng, side = np.random.default_rng(0), tile or 1
        ground = rng.integers(0, 40, (48 * side, 64 * side))
        target = rng.integers(0, 256, (6, 6)).repeat(2 * side, 0).repeat(2 * side, 1)
        boxes = [(10 + step * t % 40, 16, 12, 12) for t in range(frames)]
        for t, (x, y, w, h) in enumerate(boxes):
            frame = ground.astype("u2" if tile else "u1")
            frame[y * side : (y + h) * side, x * side : (x + w) * side] = target
            cv2.imwrite(str(folder / f"{t + 1:04}.png"), frame)
        if truth:
            (folder / truth).parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(folder / truth, boxes, "%d", ",")
        return folder

    return write


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in `tmp_path`. Gives its JSON, or None, and what it wrote to stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(*arguments, status=0):
        code = main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        assert code == status, err
        return json.loads(out) if out else None, err

    return run


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing takes longer than all the rest, so only the report's own tests do it."""
    monkeypatch.setattr("bandtrack_host.evaluation.plots.draw", lambda comparison, kind: {})
