"""The loop of camshift-pf: probability map, occlusion test, proposal, particles, learning."""

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.tracker import Response
from bandtrack.trackers.camshift_pf import colour
from bandtrack.trackers.camshift_pf.blobs import Blobs, find_blobs
from bandtrack.trackers.camshift_pf.camshift import Moments, mean_shift, moments
from bandtrack.trackers.camshift_pf.motion import Background, grid_step
from bandtrack.trackers.camshift_pf.path import Path
from bandtrack.trackers.camshift_pf.scene import Scene
from bandtrack.trackers.camshift_pf.window import CENTRE, SIDE, Window
from bandtrack.trackers.odds import Odds
from bandtrack.trackers.particles import ParticleTracker, normalise, resample

STILL = 0.3  # the weight of a pixel that does not move
CLUTTER = 0.45  # probabilities under this do not pull the window
# Shares of the way that each running value moves in a frame.
COLOUR_RATE = 0.03
SURROUND_RATE = 0.1
USUAL_RATE = 0.05
SIZE_WINDOW = 1.4 * SIDE  # Camshift looks past the box, or it could never grow
SIZE_RATE = 0.05
SHAPE_RATE = 0.015
ISOLATED = 0.95  # of the mass nearby must be within that window for it to be measured
MAX_GROWTH = 1.5  # the most that one frame's moments may claim
COLLAPSED = 0.3  # of the usual mass: the target is hidden
CLEAR = 0.7  # of the usual mass: its size and colour can be measured
WHOLE = 0.85  # of the usual mass: its centre is a fair guide to its speed
RETRY = 0.5  # of the usual mass: under this Camshift tries elsewhere, and over it may jump
NEAR = 2.0  # the paper's T, in sides of the box
MERGED = 1.3  # of the last area: the target's blob has taken in a rival
DIFFUSION = 0.05 * SIDE  # the noise of each particle
LIKELIHOOD_SIGMA = 0.2  # in Bhattacharyya distance


class CamshiftTracker(ParticleTracker):
    """Follows a colour. While the target is hidden, or merged with a look-alike, it forecasts."""

    PARTICLES = 10
    ODDS = Odds(even=0.33, slope=1.9)

    @property
    def forecast(self) -> Box:
        """Where the target should be: while it is hidden, this moves on and the result does not."""
        return self._box

    def _begin(self, frame: Frame) -> None:
        self._cloud = np.zeros((self._count, 2))
        self._step = grid_step(self._box, *frame.shape[:2])
        scene = Scene(frame, self._planes, self._step)
        self._background = Background(scene, self._box, self._step)
        window = Window(scene, self._box, self._frame_size)
        self._colours = window.histograms(CENTRE)
        weights = _weights(self._joint(window, self._background.subtract(scene, self._box)))
        # The colour need not be centred in the box, nor fill it: remember how it sits there.
        found = mean_shift(weights, CENTRE, SIDE)
        self._offset = (found.centre - CENTRE).clip(-SIDE / 4, SIDE / 4)
        self._spread = _spread(weights, found.centre)
        self._usual_mass = max(found.mass, 1.0)
        self._path = Path(self._box.centre)
        self._blobs = Blobs(0.0)
        self._crowded = self._merged = False

    def _follow(self, frame: Frame) -> float | None:
        scene = Scene(frame, self._planes, self._step)
        window = Window(scene, self._box, self._frame_size)
        if window.flat:
            return None
        moving = self._background.subtract(scene, self._box)
        joint = self._joint(window, moving)
        self._response = Response(joint, window.region)
        weights = _weights(joint)

        still = moving is not None
        expected = self._expected(window, self._path.unseen + 1, still)
        self._watch_rivals(joint, weights, expected, still)
        found = self._camshift(weights, expected)
        visible = found.mass / self._usual_mass
        if self._blackout.cut(min(visible, 1.0)):
            return None

        if self._merged or visible < COLLAPSED:
            self._path.miss()
            expected = self._expected(window, self._path.unseen, still)
            centre = self._filter(window, expected) if self._merged else expected
            self._move(*window.to_frame(centre))
            score = 0.5 * min(visible, 1) if self._merged else None
        else:
            centre = self._filter(window, found.centre - self._offset)
            growth = self._growth(weights, found.centre) if visible > CLEAR else (1.0, 1.0)
            x, y = window.to_frame(centre)
            self._move(x, y, *growth)
            self._path.see(self._box.centre, whole=visible > WHOLE)
            self._learn(window, centre, found.mass)
            score = min(visible, 1.0)
        self._background.learn(scene, self._box)
        return score

    def _joint(self, window: Window, moving: Array | None) -> Floats:
        """Colour probability times motion. Colour stands alone when there is no mask."""
        joint: Floats = colour.back_project(window.bins, *self._colours) * window.in_frame
        if moving is not None:
            joint *= np.array([STILL, 1], np.float32).take(window.look_up(moving, self._step))
        return joint

    def _expected(self, window: Window, steps: int, still: bool) -> Floats:
        """The forecast, in the window. Under a moving camera the path means little: stay put."""
        ahead = self._path.forecast(steps) if still else None
        return CENTRE if ahead is None else window.to_window(ahead)

    def _watch_rivals(self, joint: Floats, weights: Floats, expected: Floats, still: bool) -> None:
        """Hide separate look-alikes from Camshift, and notice when one merges with the target."""
        before, blobs = self._blobs, find_blobs(joint, expected, SIDE)
        covered = moments(weights, expected + self._offset, SIDE).mass / self._usual_mass
        # Beside a target that is not whole, a blob may be the rest of it, past a post or branch.
        if covered > WHOLE and not self._path.unseen:
            self._crowded = blobs.rivals is not None
        # With no look-alike about when the target vanished, a blob that appears is the target.
        self._crowded &= not self._path.stale
        if blobs.rivals is not None and self._crowded:
            weights[blobs.rivals] = 0
        if before.distance < NEAR <= blobs.distance and blobs.own > MERGED * before.own > 0:
            self._merged = True
        if not still or blobs.distance < NEAR or covered < COLLAPSED or self._path.stale:
            self._merged = False
        self._blobs = blobs

    def _camshift(self, weights: Floats, expected: Floats) -> Moments:
        """Climb from the forecast. If that finds little, the target has turned: look further."""
        found = mean_shift(weights, expected + self._offset, SIDE)
        enough = RETRY * self._usual_mass
        for start in (CENTRE + self._offset, self._blobs.nearest):
            if start is not None and found.mass < enough:
                other = mean_shift(weights, start, SIDE)
                found = other if other.mass >= enough else found
        return found

    def _filter(self, window: Window, proposal: Floats) -> Floats:
        """Equations 8 to 12: carry the particles to the proposal, weigh them, and resample."""
        cloud = proposal + self._cloud + self._random.normal(0, DIFFUSION, self._cloud.shape)
        likeness = colour.bhattacharyya(window.bins, cloud, SIDE, self._colours[0])
        weights = normalise((likeness - 1) / (2 * LIKELIHOOD_SIGMA**2))
        survivors = cloud[resample(weights, self._count, self._random)]
        self._cloud = survivors - survivors.mean(axis=0)
        estimate: Floats = weights @ cloud
        return estimate

    def _growth(self, weights: Floats, centre: Floats) -> tuple[float, float]:
        """Factors for the width and height that bring the colour's spread back to the first."""
        inner, outer = (moments(weights, centre, reach * SIZE_WINDOW).mass for reach in (1, 1.5))
        if inner < ISOLATED * outer:  # clutter would only ever swell the box
            return 1.0, 1.0
        change = np.log((_spread(weights, centre) / self._spread).clip(1 / MAX_GROWTH, MAX_GROWTH))
        across, down = np.exp(SIZE_RATE * change.mean() + SHAPE_RATE * (change - change.mean()))
        return across, down

    def _learn(self, window: Window, centre: Floats, mass: float) -> None:
        rates = np.array([[COLOUR_RATE * (mass > CLEAR * self._usual_mass)], [SURROUND_RATE]])
        self._colours += rates * (window.histograms(centre) - self._colours)
        self._usual_mass += USUAL_RATE * (mass - self._usual_mass)


def _weights(joint: Floats) -> Floats:
    weights: Floats = np.maximum(joint - np.float32(CLUTTER), 0)
    return weights


def _spread(weights: Floats, centre: Floats) -> Floats:
    found = moments(weights, centre, SIZE_WINDOW)
    spread: Floats = np.maximum([found.spread_x, found.spread_y], 1)
    return spread
