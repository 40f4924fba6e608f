"""Saving a figure, signed so that it is never taken for a frame."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from bandtrack.output import SIGNATURE, atomic

_SIGNING: dict[str, dict[str, Any]] = {
    ".png": {"metadata": {"Software": SIGNATURE}},
    ".jpg": {"pil_kwargs": {"comment": SIGNATURE}},
}


def save_figure(figure: Figure, path: Path, **options: Any) -> None:
    with atomic(path) as draft:
        figure.savefig(draft, dpi=110, **_SIGNING.get(path.suffix.lower(), {}), **options)
