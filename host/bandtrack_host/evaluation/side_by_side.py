"""Every tracker's box on the same frames: a strip for a paper, or a video."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from bandtrack.arrays import Array, Floats
from bandtrack.drawing import FalseColour
from bandtrack.frame import Frame
from bandtrack.sequences import Sequence as Frames
from bandtrack_host.evaluation.dataset import Video
from bandtrack_host.evaluation.experiment import Results
from bandtrack_host.evaluation.plots import line_style
from bandtrack_host.pictures.figures import plain_label, print_style, save_figure
from bandtrack_host.pictures.video import video_file

STILLS = 5
_STRIP_INCHES, _VIDEO_INCHES, _LEGEND_ROW = 7.16, 6.4, 0.2  # a strip spans an IEEE page
_PRINT_DPI = 300
_TRUTH_COLOUR = "#808080"


class _Trace(NamedTuple):
    label: str
    boxes: Floats
    colour: str
    dash: Any


def draw_boxes(path: Path, video: Video, frames: Frames, rows: Mapping[str, Results]) -> None:
    """`path` ends in .pdf, .png or .mp4."""
    traces = [] if video.truth is None else [_Trace("truth", video.truth, _TRUTH_COLOUR, "-")]
    traces += [
        _Trace(label, results.boxes[video.name], *line_style(index))
        for index, (label, results) in enumerate(rows.items())
        if video.name in results.boxes
    ]
    colour = FalseColour.fit(Frame.of(frames.raw(0), frames.sensor))

    def show(axes: Axes, index: int) -> None:
        picture = colour(Frame.of(frames.raw(index), frames.sensor))
        _show(axes, picture, traces, index, frames.indices[index] + 1)

    if path.suffix != ".mp4":
        chosen = np.unique(np.linspace(0, len(frames) - 1, STILLS).round().astype(int))
        figure, panels = _lay_out(_STRIP_INCHES, len(chosen), frames.shape, traces)
        for axes, index in zip(panels, chosen, strict=True):
            show(axes, index)
        save_figure(figure, path, dpi=_PRINT_DPI)
        return
    figure, (axes,) = _lay_out(_VIDEO_INCHES, 1, frames.shape, traces)
    canvas = FigureCanvasAgg(figure)
    with print_style(), video_file(path, frames.rate) as add:
        # The legend is drawn once. Each frame covers the last.
        canvas.draw()  # type: ignore[no-untyped-call]
        for index in range(len(frames)):
            show(axes, index)
            figure.draw_artist(axes)
            add(np.asarray(canvas.buffer_rgba())[..., :3])  # type: ignore[no-untyped-call]


def _lay_out(
    inches: float, count: int, shape: tuple[int, int, int], traces: Sequence[_Trace]
) -> tuple[Figure, list[Axes]]:
    longest = max((len(trace.label) for trace in traces), default=1)
    columns = max(int(inches / (0.65 + 0.07 * longest)), 1)
    legend = _LEGEND_ROW * -(-len(traces) // columns) + 0.1
    height = legend + inches / count * shape[0] / shape[1]
    figure, share = Figure(figsize=(inches, height)), legend / height
    panels = [figure.add_axes((n / count, share, 0.99 / count, 1 - share)) for n in range(count)]
    for axes in panels:
        axes.set_axis_off()
    keys = [Line2D([], [], color=t.colour, linestyle=t.dash) for t in traces]
    labels = [plain_label(trace.label) for trace in traces]
    figure.legend(keys, labels, loc="lower center", ncol=columns, frameon=False, fontsize=8)
    return figure, panels


def _show(axes: Axes, picture: Array, traces: Sequence[_Trace], index: int, number: int) -> None:
    for artist in (*axes.images, *axes.patches, *axes.texts):
        artist.remove()
    height, width = picture.shape[:2]
    axes.imshow(picture, extent=(0, width, height, 0), aspect="auto")
    shown = [(trace, trace.boxes[index]) for trace in traces if trace.boxes[index, 2:].min() > 0]
    # White under all the boxes keeps them visible on any scene, and dashes show those below.
    for _, (x, y, w, h) in shown:
        axes.add_artist(Rectangle((x, y), w, h, fill=False, ec="white", lw=1.8))
    for trace, (x, y, w, h) in shown:
        axes.add_artist(Rectangle((x, y), w, h, fill=False, ec=trace.colour, ls=trace.dash))
    edge = [withStroke(linewidth=1.5, foreground="black")]
    style = {"color": "white", "fontsize": 7, "path_effects": edge, "va": "top"}
    axes.text(0.02, 0.97, f"#{number}", style, transform=axes.transAxes)
