"""Saving a figure, signed so that it is never taken for a frame."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from bandtrack.output import SIGNATURE, atomic

_SIGNING: dict[str, dict[str, Any]] = {
    ".png": {"metadata": {"Software": SIGNATURE}},
    ".jpg": {"pil_kwargs": {"comment": SIGNATURE}},
}


@contextmanager
def print_style() -> Iterator[None]:
    """Publishers refuse Type 3 fonts, which Matplotlib embeds by default. 42 is TrueType."""
    style = {"text.usetex": False, "pdf.fonttype": 42, "ps.fonttype": 42}
    with warnings.catch_warnings(), matplotlib.rc_context(style):  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def plain_label(text: str) -> str:
    """A name as Matplotlib must be given it, to draw it as it is."""
    return text.encode(errors="replace").decode().replace("$", r"\$")


def save_figure(figure: Figure, path: Path, dpi: int = 110, **options: Any) -> None:
    with atomic(path) as draft, print_style():
        figure.savefig(draft, dpi=dpi, **_SIGNING.get(path.suffix.lower(), {}), **options)
