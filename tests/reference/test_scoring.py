from types import SimpleNamespace

import numpy as np
import pytest

from bandtrack import InputError
from bandtrack.long_term import long_term
from bandtrack.scoring import mean_score, overlaps, score
from tests.vot.trajectories import TOOLKIT, trajectories


def test_otb_curves_equal_got10k():
    from got10k.experiments.otb import ExperimentOTB
    from got10k.utils.metrics import center_error, rect_iou

    random = np.random.default_rng(0)
    truth = random.integers(5, 60, (2000, 4)).astype(float)
    # Whole numbers land exactly on thresholds, where the protocols differ.
    boxes = truth + random.integers(-4, 5, truth.shape) * [6, 4, 1, 1]
    bins = SimpleNamespace(nbins_iou=21, nbins_ce=51)
    curves = ExperimentOTB._calc_curves(bins, rect_iou(boxes, truth), center_error(boxes, truth))
    ours = score(boxes, truth, "otb")
    np.testing.assert_array_equal(ours.success, curves[0])
    np.testing.assert_array_equal(ours.precision, curves[1])


def test_the_protocols_differ_on_a_threshold():
    truth = np.array([[0, 0, 60, 10]])
    hot, otb = (score(np.array([[20, 0, 60, 10]]), truth, name) for name in ("hot", "otb"))
    assert (hot.auc, hot.dp20) == (25 / 50, 0)
    assert (otb.auc, otb.dp20) == (10 / 21, 1)


def test_equal_fractional_boxes_overlap_exactly():
    boxes = np.random.default_rng(0).uniform(1, 500, (100, 4))
    assert (overlaps(boxes, boxes) == 1).all()


def test_absent_truth_is_left_out_and_a_missing_box_is_a_miss():
    box, none = [1, 2, 3, 4], [np.nan] * 4
    result = score(np.array([box, box, none]), np.array([box, none, box]))
    assert (result.auc, result.dp20, result.frames, result.absent) == (0.5, 0.5, 2, 1)


def test_sequences_weigh_the_same():
    truth = np.tile([0.0, 0, 10, 10], (9, 1))
    assert mean_score([score(truth, truth), score(truth[:1] + 90, truth[:1])]).auc == 0.5
    with pytest.raises(InputError, match="same protocol"):
        mean_score([score(truth, truth, "hot"), score(truth, truth, "otb")])


def challenge_case():
    """Whole numbers land on thresholds. Some true boxes touch an edge, and some are empty."""
    random = np.random.default_rng(1)
    truth = random.integers(0, 25, (3000, 4)).astype(float)
    return truth + random.integers(-3, 4, truth.shape) * [5, 2, 0, 0] + [0, 0, 1, 1], truth


def test_hot23_equals_the_challenges_scorer():
    """The figures are those of its `compile_results` on these boxes."""
    boxes, truth = challenge_case()
    ours = score(boxes, truth, "hot23")
    theirs = (0.13747333333333334, 0.48133333333333334, 9.917221881154871)
    assert (ours.auc, ours.precision[10], ours.centre_error) == pytest.approx(theirs, abs=1e-12)
    assert score(boxes, truth, "hot").auc > ours.auc


def test_pooling_weighs_frames_and_a_missing_box_is_the_last_one():
    truth = np.tile([5.0, 5, 10, 10], (3, 1))
    lost = score(truth + np.array([[0] * 4, [3, 4, 0, 0], [np.nan] * 4]), truth)
    assert lost.centre_error == pytest.approx(10 / 3)
    assert mean_score([lost, score(truth[:1], truth[:1])], pooled=True).dp20 == 3 / 4


@pytest.mark.parametrize("lengths", TOOLKIT)
def test_long_term_scores_equal_the_vot_toolkits(lengths):
    assert long_term(list(trajectories(lengths))) == pytest.approx(TOOLKIT[lengths], abs=1e-9)
