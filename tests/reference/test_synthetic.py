import numpy as np
import pytest

import bandtrack
from bandtrack import Box, InputError
from bandtrack.bands.selection import BandSelector
from bandtrack.frame import Frame
from bandtrack.synthetic import generate

SMALL = {"size": (96, 64), "target": (16, 20)}
EVERYTHING = {
    "distractors": 2,
    "occlusion": True,
    "size_change": True,
    "shape_change": True,
    "light_change": True,
}


def test_a_seed_fixes_every_frame_in_any_order():
    clip = generate(3, frames=6, **SMALL, **EVERYTHING)
    again = generate(3, frames=6, **SMALL, **EVERYTHING)
    assert np.array_equal(clip[-1], again[5])
    assert np.array_equal(list(clip), [again[index] for index in range(6)])
    assert not np.array_equal(clip[0], generate(4, frames=6, **SMALL, **EVERYTHING)[0])
    with pytest.raises(IndexError):
        clip[6]


@pytest.mark.parametrize("seed", range(4))
def test_the_truth_is_the_tight_box_of_the_target(seed):
    clip = generate(seed, size_change=True, shape_change=True)
    for index in (0, 50, 119):
        canvas = np.zeros_like(clip.background)
        clip.actors[0].draw(canvas, index)
        rows, columns = np.nonzero(canvas[..., 0])
        x, y, w, h = clip.truth[index]
        drawn = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        assert drawn == pytest.approx((x, y, x + w, y + h), abs=1.1)


def test_an_occluder_hides_the_target_and_leaves():
    clear, hidden = generate(1), generate(1, occlusion=True)
    changed = []
    for index in (0, 60, 119):
        box = Box(*clear.truth[index]).pixels(160, 256)
        changed.append((clear[index][box] != hidden[index][box]).any(axis=-1).mean())
    assert changed[0] == changed[2] == 0
    assert changed[1] > 0.9


def test_size_shape_and_light_change():
    _, _, w, h = generate(size_change=True).truth.T
    assert w.max() / w.min() == pytest.approx(1.7, abs=0.01)
    _, _, w, h = generate(shape_change=True).truth.T
    assert (w / h).max() / (w / h).min() == pytest.approx(2, abs=0.01)
    clip = generate(light_change=True)
    assert abs(np.log2(clip[-1].mean() / clip[0].mean())) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("bands", [15, 16, 25])
def test_a_few_band_target_shows_only_where_the_paper_does_not_look(bands):
    clip = generate(5, bands=bands, few_band=True)
    canvas = clip.background.copy()
    clip.actors[0].draw(canvas, 0)
    shown = set(np.flatnonzero(np.abs(canvas - clip.background).max(axis=(0, 1)) > 0.01))
    assert shown == set(np.argsort(clip.background.mean(axis=(0, 1)))[:3])
    for method, found in (("paper", 0), ("separability", 3)):
        selector = BandSelector(method)
        selector.observe(Frame.of(clip[0]), Box(*clip.truth[0]))
        assert len(shown & set(selector.bands)) == found


@pytest.mark.parametrize("bands", [15, 16, 25])
def test_a_saved_clip_opens_as_it_was(tmp_path, bands):
    clip = generate(frames=3, bands=bands, **SMALL)
    saved = bandtrack.open_sequence(clip.save(tmp_path / "é & co"))
    assert np.array_equal(list(saved), list(clip))
    assert np.allclose(saved.truth, clip.truth, atol=0.005)
    with pytest.raises(InputError, match="already holds"):
        clip.save(tmp_path / "é & co")


@pytest.mark.parametrize(
    "options", [{"bands": 3}, {"frames": 0}, {"seed": -1}, {"size": (0, 9)}, {"target": (300, 9)}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        generate(**options)


@pytest.mark.parametrize("seed", [2, 7, 9])
def test_a_change_in_neighbouring_bands_is_not_blamed_on_those_beside_it(seed):
    clip = generate(seed, few_band=True, size=(128, 96), target=(22, 26))
    dim = np.sort(np.argsort(clip.background.mean(axis=(0, 1)))[:3])
    selector = BandSelector("separability")
    selector.observe(Frame.of(clip[0]), Box(*clip.truth[0]))
    assert np.ptp(dim) == 2
    assert selector.bands == tuple(dim)
