"""Sequences of frames and their truth, from the files and folders that users have."""

from pathlib import Path
from typing import Literal

import numpy as np

from bandtrack.arrays import Array
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack.sequences.axes import parse_axes
from bandtrack.sequences.folders import open_folder
from bandtrack.sequences.formats import open_file
from bandtrack.sequences.layout import Layout, find_layout, implied_sensor
from bandtrack.sequences.sequence import Sequence
from bandtrack.sequences.source import Hints, reading
from bandtrack.sequences.truth import absence_files, frame_range, read_truth, take_rows, truth_rows

__all__ = ["Sequence", "open_sequence"]


def open_sequence(
    path: Path | str,
    *,
    sensor: Sensor | str | None = None,
    frames: str | tuple[int, int] | None = None,
    truth: Path | str | Literal[False] | None = None,
    axes: str | None = None,
    variable: str | None = None,
) -> Sequence:
    """Open a folder of frames, a cube, a stack of them, or a video. Only one frame is read.

    `sensor` names the mosaic, where the folders do not. `frames` is "A:B" or (A, B), from 1 and
    inclusive. `truth` is a box file in place of the sequence's own, or False for none. `axes`
    (such as "tbhw") and `variable` say how a file of arrays is laid out.
    """
    layout = find_layout(Path(path))
    stated = None if sensor is None else Sensor.parse(sensor)
    hints = Hints(axes and parse_axes(axes), variable, stated is not None and stated.bands > 1)
    source = (open_folder if layout.frames.is_dir() else open_file)(layout.frames, hints)
    chosen = frame_range(frames, source.length)
    with reading(source.file_of(chosen[0])):
        first = source.read(chosen[0])
    mosaic = _mosaic(layout, first, stated)
    bands = Frame.of(first, mosaic).bands

    truth_file = _truth_file(layout, truth)
    boxes, rows, start, notes = None, None, None, source.notes
    truths = (*layout.truths, *filter(None, [truth_file]))
    if truth_file is not None:
        track = read_truth(truth_file, layout.name)
        if len(track.boxes()) == 1 and source.length > 1 and not track.skipped:
            notes += (f"{truth_file.name} holds only the first box, so nothing can be scored",)
            start = track.rows[0] if chosen[0] == 0 or truth else None
        else:
            rows, said = truth_rows(track, truth_file, source.length, source.numbers, chosen)
            boxes = take_rows(track.boxes(source.length), rows)
            start, notes = boxes[0], notes + said
            if absent := int(np.isnan(boxes[:, 0]).sum()):
                notes += (f"the target is absent in {absent} of {len(boxes)} frames",)

    return Sequence(
        name=layout.name,
        sensor=mosaic,
        truth=boxes,
        truth_file=truth_file,
        first_box=None if start is None or np.isnan(start).any() else Box(*start.tolist()),
        wavelengths=source.wavelengths if len(source.wavelengths or ()) == bands else None,
        notes=notes,
        files=(*source.files, *truths, *(flags for one in truths for flags in absence_files(one))),
        truth_rows=rows,
        indices=chosen,
        _source=source,
        _first_index=chosen[0],
        _first=first,
    )


def _mosaic(layout: Layout, first: Array, stated: Sensor | None) -> Sensor | None:
    if stated is None:
        sixteen_bit_grey = first.ndim == 2 and first.dtype == np.uint16
        return implied_sensor(layout.frames) if sixteen_bit_grey else None
    if stated.rows * stated.columns == 1:
        return None
    if first.ndim == 3:
        raise InputError(
            f"--sensor {stated} is for raw mosaics, but the frames of {layout.frames} "
            f"already have {first.shape[2]} bands"
        )
    return stated


def _truth_file(layout: Layout, given: Path | str | Literal[False] | None) -> Path | None:
    if given is not None:
        return Path(given) if given else None
    if len(layout.truths) > 1:
        names = ", ".join(path.name for path in layout.truths)
        raise InputError(f"{layout.truths[0].parent} has several truths ({names}): give --truth")
    return layout.truths[0] if layout.truths else None
