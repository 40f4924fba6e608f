import sys

import numpy as np
import pytest

from bandtrack import BandtrackError, create_tracker
from bandtrack.scoring import centre_errors
from tests.reference.trackers.following import auc, drifting, follow


def test_the_centre_is_found_to_half_a_cell():
    frames, truth = drifting()
    assert centre_errors(follow("amft", frames, truth[0])[:, :4], truth).max() < 1.5


@pytest.mark.parametrize("name", ["amft-deep", "amft-full"])
def test_without_the_extra_the_error_gives_the_install_command(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "bandtrack.trackers.amft.resnet", raising=False)
    with pytest.raises(BandtrackError, match=r"pip install 'bandtrack\[deep\]'"):
        create_tracker(name)


@pytest.mark.slow
def test_the_thermal_sequences(data):
    scores = [auc("amft", data / "thermal" / name) for name in ("airplane", "horse")]
    assert np.mean(scores) >= 0.60
