"""Band selection: score the bands over the first frames of a track, and keep the best few."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.bands.separability import separability
from bandtrack.bands.sums import Measure
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame

TERMS = ("contrast", "entropy", "difference")
PAPER_WEIGHTS = (2.0, 1.0, 1.0)
SELECT_FRAMES = 5
# The paper's Table 1, in its order: the terms that each strategy adds up.
STRATEGIES = {
    "contrast": ("contrast",),
    "entropy": ("entropy",),
    "difference": ("difference",),
    "contrast+entropy": ("contrast", "entropy"),
    "contrast+difference": ("contrast", "difference"),
    "entropy+difference": ("entropy", "difference"),
    "paper": TERMS,
}
METHODS = (*STRATEGIES, "separability")

# A user's own method: (H x W x bands cube, box) -> a score for each band, higher being better.
Scorer = Callable[[Array, Box], Iterable[float]]
Bands = str | Sequence[int] | Scorer


def parse_bands(bands: Bands) -> str | tuple[int, ...] | Scorer:
    """Check a `bands=` option: a method, "all", numbers (also as text, "2,5,9") or a function."""
    if callable(bands):
        return bands
    if isinstance(bands, str):
        name = "".join(bands.lower().split())
        if name in (*METHODS, "all"):
            return name
        if not re.fullmatch(r"[\[(]?[-\d,;\s]+[\])]?", bands.strip()) or re.search(r"\d-", name):
            raise InputError(
                f"unknown bands {bands!r}: give a list such as 2,5,9, "
                f"or one of all, {', '.join(METHODS)}"
            )
        bands = [int(number) for number in re.findall(r"-?\d{1,9}", bands)]
    try:
        listed = tuple(operator.index(band) for band in bands)
    except TypeError as error:
        raise InputError(f"bands are listed as whole numbers, not as {bands!r}") from error
    if not listed or min(listed) < 0 or len(set(listed)) < len(listed):
        raise InputError(f"list at least one band, each once, counting from 0: not {list(listed)}")
    return listed


class BandSelector:
    """Chooses at the first frame, scores through frame `frames`, and may change its mind then.

    After `observe`, `ranked` has the chosen bands, best first, and `bands` has them ascending.
    A constant band is never chosen, so fewer than `count` remain if fewer vary; if none does,
    the first `count` stand in. `scores` has each band's total and `terms` its parts by name, both
    summed over the frames seen. They stay empty where there is no choice to make.

    `measure` computes C, E and D: by default in float, else the fixed model's or the fabric's.
    """

    def __init__(
        self,
        bands: Bands = "paper",
        count: int = 3,
        frames: int = SELECT_FRAMES,
        weights: Sequence[float] = PAPER_WEIGHTS,
        measure: Measure | None = None,
    ) -> None:
        if count < 1 or frames < 1:
            raise InputError(
                f"band selection needs at least one band and one frame, not {count} and {frames}"
            )
        if len(weights) != len(TERMS) or not all(0 <= weight < math.inf for weight in weights):
            raise InputError(f"the weights of C, E and D are three numbers from 0, not {weights}")
        self.method = parse_bands(bands)
        self._count, self._frames, self._measure = count, frames, measure
        self._weights = dict(zip(TERMS, weights, strict=True))
        if self.method in STRATEGIES and not any(
            self._weights[term] for term in STRATEGIES[self.method]
        ):
            raise InputError(f"the weights {weights} give every band a {self.method} score of 0")
        self.reset()

    def reset(self) -> None:
        """Forget the track."""
        self.ranked: tuple[int, ...] = ()
        self.scores: Floats = np.zeros(0)
        self.terms: dict[str, Floats] = {}
        self.settled = False  # once true, `observe` does nothing
        self._seen = 0

    @property
    def bands(self) -> tuple[int, ...]:
        return tuple(sorted(self.ranked))

    def observe(self, frame: Frame, box: Box) -> bool:
        """Take the next frame and its box. True if the choice was first made, or changed."""
        if self.settled:
            return False
        if self._seen == 0:
            given = self._given(frame.bands)
            if given is not None:
                self.ranked, self.settled = given, True
                return True
            self.scores = np.zeros(frame.bands)
            self._varies = np.zeros(frame.bands, bool)
            self._likeness = np.zeros((frame.bands, frame.bands))
        self._score(frame, box)
        self._seen += 1
        self.settled = self._seen == self._frames
        if self._seen > 1 and not self.settled:
            return False
        ranked = rank(self.scores, self._varies, self._likeness / self._seen, self._count)
        changed = sorted(ranked) != sorted(self.ranked)
        self.ranked = ranked
        return changed

    def _given(self, available: int) -> tuple[int, ...] | None:
        if isinstance(self.method, tuple):
            if max(self.method) >= available:
                raise InputError(
                    f"there is no band {max(self.method)}: "
                    f"the frame has {available}, numbered 0 to {available - 1}"
                )
            return self.method
        if self.method == "all" or available <= self._count:
            return tuple(range(available))
        return None

    def _score(self, frame: Frame, box: Box) -> None:
        if callable(self.method):
            cube = frame.cube()
            terms = {"score": _user_scores(self.method, cube, box)}
            self.scores += terms["score"]
            self._varies |= (cube != cube[0, 0]).any(axis=(0, 1))
        elif self.method in STRATEGIES:
            statistics = (self._measure or _float_measure())(frame, box)
            terms = statistics._asdict()
            for term in STRATEGIES[self.method]:
                self.scores += self._weights[term] * terms[term]
            self._varies |= statistics.contrast > 0
        else:
            found = separability(frame, box)
            terms = {"brightness": found.brightness, "material": found.material}
            self.scores += found.brightness + found.material
            self._varies |= found.varies
            self._likeness += found.likeness
        self.terms = {name: self.terms.get(name, 0) + value for name, value in terms.items()}


def rank(scores: Floats, varies: Array, likeness: Floats, count: int) -> tuple[int, ...]:
    """The best `count` bands that vary, best first, with ties going to the lower index.

    `likeness` is the squared correlation of each pair. A band's score shrinks to the share of its
    spread that the most similar chosen band leaves unexplained; zeros turn that off.
    """
    candidates = np.flatnonzero(varies) if varies.any() else np.arange(len(scores))
    explained = np.zeros(len(scores))
    ranked: list[int] = []
    while len(ranked) < count and len(candidates):
        worth = scores * np.sqrt(np.maximum(1 - explained, 0))
        best = int(candidates[np.argmax(worth[candidates])])
        ranked.append(best)
        candidates = candidates[candidates != best]
        explained = np.maximum(explained, likeness[best])
    return tuple(ranked)


def _user_scores(scorer: Scorer, cube: Array, box: Box) -> Floats:
    scores = np.asarray(scorer(cube, box), dtype=np.float64)
    if scores.shape != cube.shape[2:] or not np.isfinite(scores).all():
        raise InputError(
            f"a band scorer returns one finite score for each of the {cube.shape[2]} bands; "
            f"this one returned {scores.size}, of which {np.isfinite(scores).sum()} are finite"
        )
    return scores


def _float_measure() -> Measure:
    # Imported late, because boards run the fixed model and have no numba.
    from bandtrack.bands.statistics import measure

    return measure
