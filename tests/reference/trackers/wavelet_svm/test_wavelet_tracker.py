import numpy as np
import pytest

from tests.reference.trackers.following import auc


def test_the_start_of_a_real_sequence(data):
    assert auc("wavelet-svm", data / "video" / "Crossing", frames=40) > 0.6


@pytest.mark.slow
def test_the_twenty_sequences(data):
    folders = sorted([*data.glob("video/*/"), *data.glob("thermal/*/")])
    assert len(folders) == 20
    assert np.mean([auc("wavelet-svm", folder) for folder in folders]) >= 0.38
