import pytest

from bandtrack import InputError, track
from bandtrack.synthetic import generate
from bandtrack_host import FpgaMultiTracker


@pytest.mark.slow
def test_the_fabric_takes_one_target_at_a_time():
    clip = generate(frames=3, size=(96, 64), target=(16, 18))
    frames, other = list(clip), (4, 4, 20, 20)
    with FpgaMultiTracker() as targets:
        targets.add(frames[0], clip.truth[0])
        with pytest.raises(InputError, match="one target at a time"):
            targets.add(frames[0], other)
        assert targets.update(frames[1]) == {1: track(clip, backend="fixed")[1]}
        targets.remove(1)
        targets.add(frames[1], other)
        assert targets.update(frames[2]) == {2: track(frames[1:], other, backend="fixed")[1]}
