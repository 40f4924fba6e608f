"""The loop of amft: each filter answers at seven scales, and the answers are fused."""

from collections.abc import Callable, Sequence

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.bands.selection import Bands
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.pipeline import fft
from bandtrack.sensor import Sensor
from bandtrack.tracker import Response
from bandtrack.trackers.amft.expert import Expert
from bandtrack.trackers.amft.features import CELL, GRID, Feature
from bandtrack.trackers.amft.fusion import filter_pairs, jensen_shannon_centre
from bandtrack.trackers.companion import Companion
from bandtrack.trackers.cyclic import Peak
from bandtrack.trackers.newton import refine
from bandtrack.trackers.odds import Odds
from bandtrack.trackers.view import View

STEPS = np.array([0, -1, 1, -2, 2, -3, 3])  # the present size comes first
SCALES = 1.01**STEPS
STEP_COST = 0.005  # of a response, for each step: without it, noise walks the size away
PADDING = 1.5  # the region exceeds the box by this many mean sides
MARGIN = 1.1  # the view holds the largest scale, and most of the region after a move
LOST = 0.3  # of the usual peak: below this the box stays, and nothing is learnt
USUAL_RATE = 0.05


class AmftTracker(Companion):
    """One expert for each feature that `features` makes. It is called at the start of a track."""

    ODDS = Odds(even=-0.3, slope=2.9)

    def __init__(
        self,
        features: Callable[[], Sequence[Feature]],
        sensor: Sensor | str | None,
        bands: Bands,
        select_frames: int,
    ) -> None:
        super().__init__(sensor, bands, select_frames)
        self._make_features = features

    def _begin(self, frame: Frame) -> None:
        self._features = self._make_features()
        view, region = self._view(frame), self._regions()[:1]
        self._experts = [Expert(feature(view)(region)[0]) for feature in self._features]
        self._usual = 0.5

    def _follow(self, frame: Frame) -> float | None:
        view = self._view(frame)
        if view.flat:
            return None
        experts = list(zip(self._experts, (kind(view) for kind in self._features), strict=True))
        regions = self._regions()
        pairs = filter_pairs(np.array([one.respond(sample(regions)) for one, sample in experts]))

        # Fusion normalises each map, so scales are compared before it.
        heights = np.array([_peak(maps).value for maps in pairs.mean(axis=0)])
        strengths = np.sqrt(heights) if len(experts) > 1 else heights
        best = int(np.argmax(strengths * (1 - STEP_COST * np.abs(STEPS))))
        fused = jensen_shannon_centre(pairs[:, best])
        x, y, width, height = regions[best]
        self._show(fused, regions[best])
        strength = float(strengths[best])
        if self._blackout.cut(strength) or strength < LOST * self._usual:
            return None

        _, down, right = _peak(fused)
        self._move(x + right * width / GRID, y + down * height / GRID, SCALES[best], SCALES[best])
        for expert, sample in experts:
            expert.learn(sample(self._regions()[:1])[0])
        self._usual += USUAL_RATE * (strength - self._usual)
        return min(strength, 1.0)

    def _regions(self) -> Floats:
        """The centre, width and height of the search region at each scale."""
        sides = np.array(self._box[2:]) + PADDING * self._side
        return np.hstack([np.tile(self._box.centre, (len(SCALES), 1)), np.outer(SCALES, sides)])

    def _view(self, frame: Frame) -> View:
        sides = self._regions()[0, 2:]
        pitch = float(np.sqrt(sides.prod())) / (GRID * CELL)
        return View(frame, self._planes, self._box.centre, MARGIN * float(sides.max()), pitch)

    def _show(self, fused: Floats, region: Floats) -> None:
        x, y, width, height = region.tolist()
        # The cell that stands for no shift lies half a cell past the middle of the map.
        shown = Box.around(x - width / GRID / 2, y - height / GRID / 2, width, height)
        self._response = Response(np.fft.fftshift(fused), shown)


def _peak(scores: Floats) -> Peak:
    return refine(fft.forward(scores), scores)
