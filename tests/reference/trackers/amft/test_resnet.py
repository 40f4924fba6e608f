"""The deep variants, on the real pretrained weights."""

import json
import shutil

import numpy as np
import pytest

from bandtrack import InputError, create_tracker
from bandtrack.scoring import centre_errors
from bandtrack.trackers.amft import WEIGHTS
from tests.reference.trackers.following import auc, drifting, follow

pytestmark = pytest.mark.slow
each_variant = pytest.mark.parametrize("name", ["amft-deep", "amft-full"])
FRAMES, TRUTH = drifting(6)


@pytest.fixture(scope="module", autouse=True)
def network():
    pytest.importorskip("torch")
    return pytest.importorskip("transformers").ResNetModel.from_pretrained(WEIGHTS)


@pytest.fixture(scope="module")
def folder(network, tmp_path_factory):
    path = tmp_path_factory.mktemp("resnet")
    network.save_pretrained(path)
    return path


@each_variant
def test_the_thermal_sequences(data, name):
    scores = [auc(name, data / "thermal" / sequence) for sequence in ("airplane", "horse")]
    print(name, np.round(scores, 3))
    assert np.mean(scores) >= 0.60


@each_variant
def test_a_narrow_sixteen_bit_range_and_blank_frames(name):
    frames = FRAMES.astype(np.uint16) + 7000
    blank = np.zeros_like(frames[0])
    rows = follow(name, [*frames[:3], blank, *frames[3:]], TRUTH[0])
    assert (rows[3] == [*rows[2, :4], 0]).all()
    assert centre_errors(np.delete(rows, 3, axis=0)[:, :4], TRUTH).max() < 2
    assert np.isfinite(follow(name, [blank, *frames[:2]], (-1, -1, 2, 2))).all()


def test_a_folder_and_a_second_init_give_the_same_track(folder):
    tracker = create_tracker("amft-full", weights=folder)
    tracker.init(FRAMES[5, ::-1], (10, 10, 50, 30))
    tracker.init(FRAMES[0], TRUTH[0])
    expected = follow("amft-full", FRAMES[:2], TRUTH[0])[1, :4]
    np.testing.assert_array_equal(tracker.update(FRAMES[1]).box, expected)


def test_pickled_weights_are_not_loaded(network, folder, tmp_path):
    shutil.copy(folder / "config.json", tmp_path)
    pytest.importorskip("torch").save(network.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        create_tracker("amft-deep", weights=tmp_path)


def test_layers_without_weights_are_refused_rather_than_left_random(folder, tmp_path):
    config = json.loads((folder / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps({**config, "depths": [4, 4, 6, 3]}))
    (tmp_path / "model.safetensors").symlink_to(folder / "model.safetensors")
    with pytest.raises(InputError, match="whole ResNet"):
        create_tracker("amft-deep", weights=tmp_path)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        create_tracker("amft-deep", weights=tmp_path / "absent")
