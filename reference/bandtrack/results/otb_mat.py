"""The OTB toolkit's results: Basketball_ECO.mat, with a cell `results` of a struct for each run."""

from pathlib import Path

import numpy as np

from bandtrack.errors import InputError
from bandtrack.scoring import held
from bandtrack.sequences.boxfile import Track
from bandtrack.sequences.source import reading


def read_otb_result(path: Path) -> Track:
    """The run from the first frame. As in the toolkit, an empty box repeats the one before."""
    from scipy.io import loadmat

    with reading(path):
        runs = loadmat(path, variable_names=["results"], simplify_cells=True).get("results")
        run = runs[0] if isinstance(runs, list) else runs
        if not isinstance(run, dict) or "res" not in run:
            raise InputError(f"{path} is not a result of the OTB toolkit: it has no results.res")
        if "shiftType" in run or run.get("startFrame", 1) != run.get(
            "annoBegin", run.get("startFrame", 1)
        ):
            raise InputError(f"{path} does not start from the first true box: give OPE's results")
        boxes = np.array(run["res"], float, ndmin=2)
        if (kind := run.get("type", "rect")) != "rect" or boxes.shape[1] != 4:
            raise InputError(f"{path} holds {kind} results, not rows of x, y, w, h")
    boxes[~(np.isfinite(boxes).all(axis=1) & (boxes[:, 2:] > 0).all(axis=1))] = np.nan
    boxes = held(boxes)
    return Track(boxes, boxes, np.zeros(len(boxes), bool))
