"""`bandtrack info`: how a sequence is read, and a preview."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bandtrack.errors import InputError
from bandtrack_host.cli import options
from bandtrack_host.cli.terminal import note, print_facts, print_json

if TYPE_CHECKING:
    from bandtrack.sequences import Sequence

_PREVIEW_SUFFIXES = (".png", ".jpg", ".pdf", ".svg")


@click.command("info")
@options.with_sequence
@click.option(
    "--preview",
    type=options.PATH,
    metavar="FILE",
    help="Where to draw the first frame.  [default: in the user's cache folder]",
)
@options.json_option
def command(sequence: Sequence, preview: Path | None, as_json: bool) -> None:
    """Describe SEQUENCE, and draw its first frame on pixel axes, to read off a box."""
    facts = {**_describe(sequence), "preview": _draw(sequence, preview)}
    wavelengths, box = sequence.wavelengths, sequence.first_box
    print_facts(
        {
            "sequence": sequence.name,
            "frames": len(sequence),
            "size": f"{facts['width']}x{facts['height']}",
            "bands": facts["bands"],
            "wavelengths": wavelengths and f"{min(wavelengths):g} to {max(wavelengths):g} nm",
            "depth": f"{facts['dtype']}, {facts['min']:g} to {facts['max']:g} in the first frame",
            "mosaic": facts["sensor"] or "none",
            "truth": sequence.truth_file or "none: give --box to track",
            "first box": box and ",".join(f"{value:g}" for value in box),
            "preview": facts["preview"],
        }
    )
    if as_json:
        print_json(facts)


def _describe(sequence: Sequence) -> dict[str, Any]:
    import numpy as np

    cube, truth = sequence[0], sequence.truth
    if cube.dtype.kind == "f":
        cube = cube[np.isfinite(cube)]
    return {
        "sequence": sequence.name,
        "frames": len(sequence),
        **dict(zip(("height", "width", "bands"), sequence.shape, strict=True)),
        "wavelengths": sequence.wavelengths,
        "dtype": str(cube.dtype),
        "min": cube.min().item() if cube.size else 0,
        "max": cube.max().item() if cube.size else 0,
        "sensor": sequence.sensor and str(sequence.sensor),
        "truth": sequence.truth_file,
        "absent": None if truth is None else int(np.isnan(truth[:, 0]).sum()),
        "first_box": sequence.first_box,
        "notes": sequence.notes,
    }


def _draw(sequence: Sequence, path: Path | None) -> Path | None:
    from bandtrack.output import check_output
    from bandtrack_boards.cache import cache_folder
    from bandtrack_host.pictures.preview import save_preview

    if path is not None and path.suffix.lower() not in _PREVIEW_SUFFIXES:
        raise InputError(f"--preview {path}: the name must end in {', '.join(_PREVIEW_SUFFIXES)}")
    if path is not None:
        options.check_destination(path, sequence)
    target = path or cache_folder("previews") / f"{sequence.name}.png"
    try:
        check_output(target, sequence.files)
    except InputError as error:
        note(f"{error}; give --preview FILE for a picture")
        return None
    save_preview(sequence, target)
    return target
