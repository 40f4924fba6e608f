"""The two pictures of a comparison."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bandtrack.output import atomic
from bandtrack.scoring import DISTANCES, PROTOCOLS
from bandtrack_host.comparison.errors import StageError
from bandtrack_host.comparison.summary import Summary

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_BLUE, _RED, _GREEN = "#0072b2", "#d55e00", "#009e73"
_STYLES: dict[str, dict[str, Any]] = {
    "float": {"color": _BLUE},
    "fixed": {"color": _RED, "linestyle": "--"},
}
_FOLLOWED = {"features": _BLUE, "response": _RED, "filter": _GREEN}


def save_stage_plot(path: Path, summary: Summary) -> None:
    figure = Figure((11, 4.4), constrained_layout=True)
    overall, in_time = figure.subplots(1, 2, gridspec_kw={"width_ratios": (2, 3)})
    errors = summary.stages.values()
    bars = overall.barh(list(summary.stages), [error.sqnr or 0 for error in errors], color=_BLUE)
    labels = [
        ("none" if error.sqnr is None else f"{error.sqnr:.0f}")
        + f", {error.saturated:,} saturated" * bool(error.saturated)
        for error in errors
    ]
    overall.bar_label(bars, labels, padding=3)
    overall.margins(x=0.15)
    overall.invert_yaxis()
    overall.set(title="Fixed against float, by stage", xlabel="SQNR (dB)")

    for stage, colour in _FOLLOWED.items():
        ratios = np.array([frame.get(stage, StageError()).sqnr for frame in summary.errors], float)
        in_time.plot(_frames(summary), ratios, color=colour, linewidth=0.8, label=stage)
    in_time.set(title="Frame by frame", ylabel="SQNR (dB)")
    in_time.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    _frame_axis(in_time, summary)
    _save(figure, path)


def save_tracking_plot(path: Path, summary: Summary) -> None:
    scores = summary.scores(*summary.trials)
    figure = Figure((11, 7 if scores else 3.6), constrained_layout=True)
    panels = figure.subplot_mosaic("sp;dd" if scores else "d")
    for backend, score in scores.items():
        style, thresholds = _STYLES[backend], PROTOCOLS[summary.protocol].overlaps
        panels["s"].plot(thresholds, score.success, label=f"{backend} {score.auc:.3f}", **style)
        panels["p"].plot(DISTANCES, score.precision, label=f"{backend} {score.dp20:.3f}", **style)
    if scores:
        panels["s"].set(title="Success (AUC)", xlabel="Overlap threshold")
        panels["p"].set(title="Precision (DP@20)", xlabel="Centre error threshold (pixels)")
        for key in "sp":
            panels[key].set(ylabel="Share of frames", ylim=(0, 1.02))
        panels["s"].legend(loc="lower left", frameon=False)
        panels["p"].legend(loc="lower right", frameon=False)

    apart = panels["d"]
    distances = np.concatenate([trial.distances[1:] for trial in summary.trials.values()])
    apart.plot(_frames(summary), distances, color=_BLUE, linewidth=0.8)
    apart.set_yscale("symlog", linthresh=1)
    apart.yaxis.set_major_formatter("{x:g}")
    apart.set(title="Between the centres of the float and fixed boxes", ylabel="Pixels")
    apart.set_ylim(0, max(1.2 * distances.max(), 1))
    _frame_axis(apart, summary)
    _save(figure, path)


def _frames(summary: Summary) -> list[int]:
    """The number of each tracked frame, with the sequences laid end to end."""
    numbers: list[int] = []
    for trial in summary.trials.values():
        before = numbers[-1] if numbers else 0
        numbers += range(before + 2, before + 2 + len(trial.errors))
    return numbers


def _frame_axis(axes: Axes, summary: Summary) -> None:
    ends = np.cumsum([len(trial.distances) for trial in summary.trials.values()])
    for end in ends[:-1]:
        axes.axvline(end + 1, color="0.85", linewidth=0.6, zorder=0)
    axes.set_xlabel("Frame" if len(ends) == 1 else f"Frames of {len(ends)} sequences in turn")


def _save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    with atomic(path) as draft:
        figure.savefig(draft, dpi=110)
