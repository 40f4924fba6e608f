"""Several tracks of one clip, side by side in a GIF."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from bandtrack.drawing import FalseColour, draw_overlay
from bandtrack.frame import Frame
from bandtrack.output import atomic
from bandtrack.synthetic import Clip
from bandtrack_host.running.run import Run

MILLISECONDS = 80  # a frame: half the camera's rate, so that the eye can follow
GUTTER = 6
COLOURS = 96  # more would mostly store the sensor's noise
# Pillow 9.0, which Ubuntu 22.04 has, keeps these names in the module itself.
_Quantize, _Dither = (getattr(Image, name, Image) for name in ("Quantize", "Dither"))


class Panel(NamedTuple):
    caption: str
    run: Run
    bands: Sequence[int]  # shown as red, green and blue


def save_animation(path: Path, clip: Clip, panels: Sequence[Panel]) -> None:
    first = Frame.of(clip[0])
    colours = [FalseColour.fit(first, panel.bands) for panel in panels]
    pictures = []
    for index, cube in enumerate(clip):
        frame, truth = Frame.of(cube), clip.truth[index]
        parts = [
            draw_overlay(colour(frame), panel.run.results[index], truth, caption=panel.caption)
            for panel, colour in zip(panels, colours, strict=True)
        ]
        row = np.hstack([np.pad(part, ((0, 0), (GUTTER, 0), (0, 0))) for part in parts])
        pictures.append(Image.fromarray(row[:, GUTTER:]))
    # One palette for every frame keeps the colours from flickering.
    palette = pictures[0].quantize(COLOURS, method=_Quantize.MAXCOVERAGE)
    frames = [picture.quantize(palette=palette, dither=_Dither.NONE) for picture in pictures]
    with atomic(path) as draft:
        frames[0].save(
            draft, save_all=True, append_images=frames[1:], duration=MILLISECONDS, loop=0
        )
