"""The folders of the HOT challenge since 2023: one for each camera, and a false-colour twin."""

import glob
import re
from pathlib import Path
from typing import NamedTuple

from bandtrack.sequences.folders import visible

# HSI-VIS, NIR, HSI-RedNIR-Falsecolor; and HSI-VIS-001, where a part of an archive was unpacked.
_VIEW = re.compile(
    r"(hsi[-_])?(vis|nir|rednir)([-_ ]?false[-_ ]?colou?r)?(?(1)([-_ ][0-9(].*)?)", re.I
)
_EXTRA_LEVELS = 3


class View(NamedTuple):
    """A folder of one camera's sequences. `certain` if its name can only be the challenge's."""

    folder: Path
    camera: str
    false_colour: bool
    certain: bool

    @classmethod
    def of(cls, folder: Path) -> "View | None":
        if (name := _VIEW.fullmatch(folder.name)) is None:
            return None
        camera = name[2].lower()
        return cls(folder, camera, bool(name[3]), bool(name[1] or name[3] or camera == "rednir"))


def views_in(folder: Path) -> list[View]:
    return [view for view in map(View.of, visible(folder)) if view and view.folder.is_dir()]


def view_around(path: Path) -> View | None:
    """The camera's folder at or above an absolute `path`: the outer one, if it is doubled."""
    view = next(filter(None, map(View.of, (path, *path.parents))), None)
    while view and (outer := View.of(view.folder.parent)) and outer[1:3] == view[1:3]:
        view = outer._replace(certain=view.certain or outer.certain)
    if view and not view.certain:
        # Other cameras' frames lie in folders called VIS and NIR too.
        return view._replace(certain=any(one.certain for one in views_in(view.folder.parent)))
    return view


def false_colour_twin(sequence: Path, name: str) -> Path | None:
    """The folder of the same video in false colour, which may be the only one with its boxes."""
    if (view := view_around(sequence)) is None or view.false_colour:
        return None
    found = (
        path
        for twin in views_in(view.folder.parent)
        if twin.false_colour and twin.camera == view.camera
        for inner in (
            glob.escape(sequence.relative_to(view.folder).as_posix()) + "/",
            *("*/" * depth + glob.escape(name) for depth in range(_EXTRA_LEVELS)),
        )
        if inner != "./"
        for path in sorted(twin.folder.glob(inner))
    )
    return next(filter(Path.is_dir, found), None)
