"""A sequence's first frame on pixel axes, from which to read off a box."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from bandtrack.drawing import BOX_COLOUR, FalseColour
from bandtrack.frame import Frame
from bandtrack.sequences import Sequence
from bandtrack_host.pictures.figures import save_figure

_LONG_SIDE_INCHES = 13
# More pixels than this along a side would cost memory and not show.
_MAX_PIXELS = 2000


def save_preview(sequence: Sequence, path: Path) -> None:
    height, width, bands = sequence.shape
    every = slice(None, None, -(-max(height, width) // _MAX_PIXELS))
    frame = Frame.of(sequence.raw(0), sequence.sensor).crop(every, every)
    colour = FalseColour.fit(frame)
    inches = _LONG_SIDE_INCHES / max(height, width)
    figure = Figure((max(width * inches, 5) + 1, max(height * inches, 1) + 1))
    axes = figure.subplots()
    axes.imshow(colour(frame), extent=(0, width, height, 0), interpolation="nearest")
    title = f"{sequence.name}, frame {sequence.indices[0] + 1}"
    if bands not in (1, 3):
        title += f": bands {', '.join(map(str, colour.bands))} as red, green and blue"
    if (box := sequence.first_box) is not None:
        edge = tuple(np.divide(BOX_COLOUR, 255))
        for ink, line in (("black", 3.5), (edge, 1.5)):
            axes.add_patch(Rectangle((box.x, box.y), box.w, box.h, fill=False, ec=ink, lw=line))
        title += f"\nfirst box {','.join(f'{value:g}' for value in box)}"
    # Between two dollar signs, Matplotlib would read a name as mathematics.
    axes.set_title(title.encode(errors="replace").decode().replace("$", r"\$"))
    axes.set(xlabel="x", ylabel="y", xlim=(0, width), ylim=(height, 0))
    for axis, side in ((axes.xaxis, width), (axes.yaxis, height)):
        ticks = max(round(2 * side * inches), 2)
        axis.set_major_locator(MaxNLocator(ticks, integer=True, steps=[1, 2, 5, 10]))
    axes.minorticks_on()
    axes.grid(color="white", alpha=0.3, linewidth=0.5)
    save_figure(figure, path, bbox_inches="tight")
