import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage

from bandtrack.bands.selection import METHODS, BandSelector, parse_bands
from bandtrack.bands.sums import Statistics
from bandtrack.box import Box
from bandtrack.errors import InputError
from bandtrack.frame import Frame

BOX = Box(24, 20, 16, 20)
SENSITIVITY = np.array([900, 60, 800, 50, 700, 70, 400, 300])


def camouflaged(seed=0, shown=(1, 3, 5)):
    """A textured scene whose target is a fifth brighter, in the dim bands alone."""
    rng = np.random.default_rng(seed)
    cube = np.exp(2 * ndimage.gaussian_filter(rng.normal(size=(64, 72, 1)), 2)) * SENSITIVITY
    cube[20:40, 24:40, shown] *= 1.2
    return rng.poisson(8 * cube).astype(np.uint16)


def choose(cube, method, box=BOX, **options):
    selector = BandSelector(method, **options)
    assert selector.observe(Frame.of(cube), box)
    return selector.bands


@pytest.mark.parametrize("seed", range(5))
def test_separability_finds_the_dim_bands_that_the_paper_misses(seed):
    cube = camouflaged(seed)
    assert choose(cube, "paper") == (0, 2, 4)
    cube[30, 30, 6] = cube[12, 20, 1] = 65535
    assert choose(cube, "separability") == (1, 3, 5)


def test_separability_passes_over_a_copy():
    cube = camouflaged(shown=(1, 3))
    cube[..., 7] = 2 * cube[..., 1]
    assert choose(cube, "separability", count=2) in [(1, 3), (3, 7)]


@pytest.mark.parametrize("method", [*METHODS, lambda cube, box: cube.mean(axis=(0, 1))])
def test_a_constant_band_is_never_chosen(method):
    cube = camouflaged()
    cube[..., 0], cube[..., 7] = 9000, 0
    assert choose(cube, method, count=7) == (1, 2, 3, 4, 5, 6)
    assert choose(np.zeros_like(cube), method) == (0, 1, 2)


@pytest.mark.parametrize("method", ["paper", "separability"])
@pytest.mark.parametrize(
    "box", [Box(0, 0, 72, 64), Box(3, 3, 0.2, 0.2), Box(-90, 5, 500, 2), Box(200, 200, 5, 5)]
)
def test_any_box_gives_finite_scores(method, box):
    selector = BandSelector(method)
    selector.observe(Frame.of(camouflaged()), box)
    assert len(selector.bands) == 3
    assert np.isfinite(selector.scores).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_gain_changes_nothing(method):
    assert choose(camouflaged() * 1e-5, method) == choose(camouflaged(), method)


def test_the_choice_changes_only_at_the_last_frame():
    scores = iter([[3, 2, 1, 0]] + [[0, 0, 5, 9]] * 4)
    selector = BandSelector(lambda cube, box: next(scores), count=2)
    frame = Frame.of(camouflaged()[..., :4])
    history = [(selector.observe(frame, BOX), selector.ranked) for _ in range(6)]
    assert history == [(True, (0, 1))] + [(False, (0, 1))] * 3 + [(True, (3, 2)), (False, (3, 2))]
    assert selector.scores.tolist() == [3, 2, 21, 36]


@pytest.mark.parametrize(
    ("method", "best"),
    [
        ("contrast", 0),
        ("entropy", 1),
        ("difference", 2),
        ("contrast+entropy", 3),
        ("contrast+difference", 4),
        ("entropy+difference", 5),
        ("paper", 6),
    ],
)
def test_each_strategy_adds_its_own_terms(method, best):
    statistics = Statistics(
        np.array([10, 1, 1, 8, 8, 1, 7, 1]) / 2,
        np.array([1, 10, 1, 8, 1, 8, 7, 1.0]),
        np.array([1, 1, 10, 1, 8, 8, 7, 1.0]),
    )
    assert choose(camouflaged(), method, count=1, measure=lambda *_: statistics) == (best,)


def test_nothing_is_measured_where_there_is_no_choice():
    def refuse(*_):
        raise AssertionError("measured")

    assert choose(camouflaged()[..., :3], "paper", measure=refuse) == (0, 1, 2)
    assert choose(camouflaged(), "all", measure=refuse) == tuple(range(8))
    assert choose(camouflaged(), [7, 2], measure=refuse) == (2, 7)


@pytest.mark.parametrize("text", ["2,5,9", " 2 5 9 ", "[2, 5, 9]", "2;5;9;", np.array([2, 5, 9])])
def test_lists_as_people_type_them(text):
    assert parse_bands(text) == (2, 5, 9)


@pytest.mark.parametrize("bands", ["best", "", "1.5", "2-5", "-1", "1,1", [], [0.5], 3, [8]])
def test_bad_bands_are_refused(bands):
    with pytest.raises(InputError):
        choose(camouflaged(), bands)


@pytest.mark.parametrize(
    "options",
    [{"count": 0}, {"frames": 0}, {"weights": (1, 2)}, {"weights": (0, 0, 0)}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        BandSelector(**options)


def test_a_scorer_must_score_every_band():
    with pytest.raises(InputError, match="each of the 8 bands"):
        choose(camouflaged(), lambda cube, box: [1, 3, 5])


def test_selection_needs_no_numba():
    code = "import sys, bandtrack.bands.selection; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
