"""Success and precision plots."""

import io

from matplotlib.figure import Figure

from bandtrack.scoring import DISTANCES, PROTOCOLS
from bandtrack_host.evaluation.comparison import Comparison
from bandtrack_host.pictures.figures import plain_label, print_style

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", "-.", ":")
_LEGEND_ROW = 0.2  # inches
FORMATS = ("svg", "png", "pdf")


def line_style(row: int) -> tuple[str, str]:
    """A tracker's colour and dashes, which are the same in every figure."""
    return _COLOURS[row % len(_COLOURS)], _DASHES[row % len(_DASHES)]


def draw(comparison: Comparison, kind: str) -> dict[str, bytes]:
    """The "success" or "precision" plot, in each of FORMATS. The best tracker is listed first."""
    success = kind == "success"
    measure = "auc" if success else "dp20"
    thresholds = PROTOCOLS[comparison.protocol].overlaps if success else DISTANCES
    legend_height = _LEGEND_ROW * len(comparison.scored) + 0.1
    height = 3.9 + legend_height
    figure = Figure(figsize=(5.4, height))
    axes = figure.add_axes((0.11, (legend_height + 0.55) / height, 0.86, 3.0 / height))
    lines = []
    for index, standing in enumerate(comparison.scored):
        value = getattr(standing.mean, measure)
        colour, dash = line_style(comparison.standings.index(standing))
        (line,) = axes.plot(thresholds, getattr(standing.mean, kind), color=colour, linestyle=dash)
        line.set_label(f"[{value:.3f}] {plain_label(standing.label)}")
        lines.append((-value, index, line))
    axes.set(
        title=f"{kind.capitalize()} [{'AUC' if success else 'DP@20'}], "
        f"{comparison.protocol.upper()} protocol",
        xlabel="Overlap threshold" if success else "Centre error threshold (pixels)",
        ylabel="Share of frames",
        xlim=(0, thresholds[-1]),
        ylim=(0, 1.02),
    )
    axes.grid(alpha=0.3)
    handles = [line for _, _, line in sorted(lines)]
    figure.legend(handles=handles, loc="lower left", frameon=False, fontsize=9, handlelength=3)
    return {name: _encode(figure, name) for name in FORMATS}


def _encode(figure: Figure, name: str) -> bytes:
    data = io.BytesIO()
    with print_style():
        figure.savefig(data, format=name, dpi=150)
    return data.getvalue()
