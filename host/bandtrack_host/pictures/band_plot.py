"""The score of each band, as stacked bars."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from bandtrack.arrays import Floats
from bandtrack.bands.selection import STRATEGIES, TERMS
from bandtrack_host.pictures.figures import save_figure
from bandtrack_host.running.band_survey import Survey

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {
    "contrast": "#0072B2",
    "entropy": "#CC79A7",
    "difference": "#56B4E9",
    "brightness": "#E69F00",
    "material": "#009E73",
}
_FEW_BANDS = 25  # up to here each band has a tick, and its bar stands apart
_TICKS = 12


def save_band_plot(
    path: Path,
    survey: Survey,
    methods: Sequence[str],
    title: str,
    wavelengths: Sequence[float] | None = None,
) -> None:
    """One panel for each of `methods`, with its chosen bands marked."""
    figure = Figure((10, 0.8 + 2.6 * len(methods)), constrained_layout=True)
    panels = figure.subplots(len(methods), sharex=True, squeeze=False)[:, 0]
    for axes, method in zip(panels, methods, strict=True):
        _draw(axes, survey, method)
    bands = len(survey.selectors[methods[0]].scores)

    def label(position: float, _: int) -> str:
        band = round(position)
        if not 0 <= band < bands:
            return ""
        return f"{band}\n{wavelengths[band]:.0f}" if wavelengths else str(band)

    ticks = bands + 1 if bands <= _FEW_BANDS else _TICKS
    panels[-1].xaxis.set_major_locator(MaxNLocator(ticks, integer=True))
    panels[-1].xaxis.set_major_formatter(FuncFormatter(label))
    panels[-1].set_xlabel("band, and wavelength in nm" if wavelengths else "band")
    panels[-1].set_xlim(-0.6, bands - 0.4)
    # Between two dollar signs, Matplotlib would read a name as mathematics.
    figure.suptitle(title.encode(errors="replace").decode().replace("$", r"\$"))
    save_figure(figure, path)


def _draw(axes: Axes, survey: Survey, method: str) -> None:
    selector = survey.selectors[method]
    weights = dict(zip(TERMS, survey.weights, strict=True))
    top: Floats = np.zeros(len(selector.scores))
    width = 0.8 if len(top) <= _FEW_BANDS else 1
    for term in STRATEGIES.get(method, selector.terms):
        weight = weights.get(term, 1)
        part = weight * selector.terms[term]
        label = term if weight == 1 else f"{weight:g} x {term}"
        axes.bar(np.arange(len(top)), part, width, bottom=top, color=_COLOURS[term], label=label)
        top = top + part
    tallest = top.max() or 1
    chosen = list(selector.bands)
    axes.plot(chosen, top[chosen] + 0.06 * tallest, "kv", label="chosen")
    rule = "" if method in STRATEGIES else ", passing over near-copies"
    axes.set_title(f"{method}: bands {', '.join(map(str, chosen))}{rule}", loc="left")
    axes.set(ylabel="score", ylim=(0, 1.14 * tallest))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
