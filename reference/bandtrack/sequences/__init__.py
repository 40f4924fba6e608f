"""Sequences of frames and their truth, from the files and folders that users have."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.errors import InputError
from bandtrack.sensor import Sensor
from bandtrack.sequences.axes import parse_axes
from bandtrack.sequences.folders import open_folder
from bandtrack.sequences.formats import open_file
from bandtrack.sequences.layout import Layout, find_layout, hot_camera, named_sensor
from bandtrack.sequences.mosaic import find_mosaic, grey_plane
from bandtrack.sequences.sequence import Sequence, box_of
from bandtrack.sequences.source import Hints, Source, reading
from bandtrack.sequences.truth import absence_files, frame_range, read_truth, take_rows, truth_rows

if TYPE_CHECKING:
    from bandtrack.camera import Camera

__all__ = ["Sequence", "average_frame", "open_sequence"]

_LOOK_AHEAD = 25  # frames
REFERENCE_FRAMES = 256  # of a dark or white reference are averaged


def open_sequence(
    path: Path | str,
    *,
    sensor: Sensor | str | None = None,
    frames: str | tuple[int, int] | None = None,
    truth: Path | str | Literal[False] | None = None,
    axes: str | None = None,
    variable: str | None = None,
    camera: "Camera | Path | str | None" = None,
) -> Sequence:
    """Open a folder of frames, a cube, a stack of them, or a video. Frames are read on demand.

    `sensor` names the mosaic, where the pixels leave it unclear. `frames` is "A:B" or (A, B), from
    1 and inclusive. `truth` is a box file in place of the sequence's own, or False for none.
    `axes` (such as "tbhw") and `variable` say how a file of arrays is laid out. `camera`, or
    its file, calibrates the frames. Bands whose wavelengths are known are put in that order.
    """
    # Imported late, because a camera's files are read by this package.
    from bandtrack.camera import Camera
    from bandtrack.camera.correction import Correction

    camera = camera if isinstance(camera, Camera) else Camera(file=camera)
    layout = find_layout(Path(path))
    stated = camera.sensor if sensor is None else Sensor.parse(sensor)
    hints = Hints(axes and parse_axes(axes), variable, stated is not None and stated.bands > 1)
    source = (open_folder if layout.frames.is_dir() else open_file)(layout.frames, hints)
    chosen = frame_range(frames, source.length)
    with reading(source.file_of(chosen[0])):
        first = source.read(chosen[0])
    named = named_sensor(layout.frames)
    if stated is None and camera.mosaic and grey_plane(first) is not None:
        stated = camera.mosaic
    mosaic = stated or find_mosaic(_samples(source, chosen, first), named, layout.frames)
    if mosaic is not None and mosaic.rows * mosaic.columns == 1:
        mosaic = None
    elif mosaic is not None and first.ndim == 3:
        source = _as_planes(source, first, mosaic, layout.frames)
        first = first[..., 1].copy()
    if mosaic is not None and not (stated or named):
        found = f"the pixels show a {mosaic} mosaic; --sensor changes that"
        source = replace(source, notes=(*source.notes, found))
    correct = Correction(camera, first, mosaic, source.wavelengths, average_frame)
    source, first = _corrected(source, correct), correct(first)
    source = replace(
        source, files=(*source.files, *camera.files), notes=source.notes + correct.notes
    )

    truth_file = _truth_file(layout, truth)
    boxes, written, rows, start, notes = None, None, None, None, source.notes
    truths = (*layout.truths, *filter(None, [truth_file]))
    if truth_file is not None:
        track = read_truth(truth_file, layout.name)
        if len(track.rows) == 1 and source.length > 1 and not track.skipped:
            notes += (f"{truth_file.name} holds only the first box, so nothing can be scored",)
            start = track.rows[0] if chosen[0] == 0 or truth else None
        else:
            rows, said = truth_rows(track, truth_file, source.length, source.numbers, chosen)
            boxes = take_rows(track.boxes(source.length), rows)
            written = take_rows(track.boxes(source.length, literal=True), rows)
            start, notes = boxes[0], notes + said
            if absent := int(np.isnan(boxes[:, 0]).sum()):
                notes += (f"the target is absent in {absent} of {len(boxes)} frames",)

    return Sequence(
        name=layout.name,
        sensor=mosaic,
        truth=boxes,
        truth_file=truth_file,
        _written=written,
        hot_camera=hot_camera(layout.frames),
        first_box=box_of(start),
        wavelengths=correct.wavelengths,
        notes=notes,
        files=(*source.files, *truths, *(flags for one in truths for flags in absence_files(one))),
        truth_rows=rows,
        rate=source.rate,
        indices=chosen,
        _source=source,
        _first_index=chosen[0],
        _first=first,
    )


def average_frame(path: Path) -> Floats:
    """The mean of a reference's frames, as they are stored."""
    from bandtrack.camera import Camera

    plain = Camera(sensor="none", wavelengths="none")
    frames = open_sequence(path, truth=False, camera=plain)[:REFERENCE_FRAMES]
    total = frames.raw(0).astype(np.float64)
    for index in range(1, len(frames)):
        total += frames.raw(index)
    return total / len(frames)


def _corrected(source: Source, correct: Callable[[Array], Array]) -> Source:
    return replace(source, read=lambda index: correct(source.read(index)))


def _samples(source: Source, chosen: range, first: Array) -> Iterator[Array]:
    """The first frame and, as a lens may still be covered then, a later one if it is grey."""
    yield first
    later = chosen[min(len(chosen) // 2, _LOOK_AHEAD)]
    if later != chosen[0] and first.ndim == 2:
        # A bad frame is reported when the track comes to it.
        with suppress(InputError), reading(source.file_of(later)):
            yield source.read(later)


def _as_planes(source: Source, first: Array, sensor: Sensor, path: Path) -> Source:
    if grey_plane(first) is None:
        raise InputError(
            f"--sensor {sensor} is for raw mosaics, but the frames of {path} "
            f"already have {first.shape[2]} bands"
        )
    return replace(source, read=lambda index: source.read(index)[..., 1].copy())


def _truth_file(layout: Layout, given: Path | str | Literal[False] | None) -> Path | None:
    if given is not None:
        return Path(given) if given else None
    if len(layout.truths) > 1:
        names = ", ".join(path.name for path in layout.truths)
        raise InputError(f"{layout.truths[0].parent} has several truths ({names}): give --truth")
    return layout.truths[0] if layout.truths else None
