import numpy as np
import pytest

from benchmarks.clips import real_clips
from benchmarks.page import update_page


def test_a_section_is_rewritten_alone(tmp_path):
    page, order = tmp_path / "page.md", ["One", "Two", "Three"]
    update_page(page, order, {"Three": "old", "Two": "| kept |"})
    update_page(page, order, {"Three": "new", "One": "first"})
    assert page.read_text().endswith("## One\n\nfirst\n\n## Two\n\n| kept |\n\n## Three\n\nnew\n")


def test_half_the_clips_show_their_target_in_three_dim_bands_only(data):
    clips = real_clips(data)
    assert [clip.name.startswith("few") for clip in clips] == [False] * 6 + [True] * 6
    for clip in clips:
        assert clip.truth.min() >= 0
        assert (clip.truth[:, :2] + clip.truth[:, 2:] <= clip.background.shape[1::-1]).all()
    for clip in clips[6:]:
        canvas = clip.background.copy()
        clip.actors[0].draw(canvas, 50)
        change = np.abs(canvas - clip.background) / np.maximum(clip.background, 1)
        shown = np.flatnonzero(change.max(axis=(0, 1)) > 1e-3)
        assert set(shown) == set(np.argsort(clip.background.mean(axis=(0, 1)))[:3])
        assert change.max() == pytest.approx(0.4, abs=0.15)
