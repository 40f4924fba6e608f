"""The control step alone, on measurements that no engine made."""

import numpy as np
import pytest

from bandtrack.box import Box
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Measurement
from bandtrack.trackers.fast import control
from bandtrack.trackers.fast.exposure import Exposure
from bandtrack.trackers.fast.motion import Motion
from bandtrack.trackers.fast.settings import Settings

SETTINGS, BOX = Settings(), Box(80, 60, 32, 32)
STILL = Measurement(
    shift_x=0.0, shift_y=0.0, peak=1.0, stretch_x=0.0, stretch_y=0.0, inertia=1.0, light=100.0
)


@pytest.fixture
def state():
    motion = Motion.first(BOX, Frame.of(np.zeros((200, 300), np.uint8)), 32, SETTINGS)
    exposure = Exposure(first_gains=(1.0, 1.0, 1.0), first_bright=200.0)
    return control.trained(motion, exposure, STILL, SETTINGS)


def frame(state, measurements):
    """The state after a frame, and the commands that it took."""
    commands, measurements = [], iter(measurements)
    state, step = control.begin_frame(state, SETTINGS)
    while step is not None:
        commands.append(step.command)
        state, step = control.advance(state, next(measurements), SETTINGS)
    return state, commands


def test_a_small_move_takes_one_step(state):
    after, commands = frame(state, [STILL._replace(shift_x=1.0)])
    assert len(commands) == 1
    assert after.motion.box == pytest.approx((80 + 32 * SETTINGS.region / 32, 60, 32, 32))


def test_a_weak_peak_moves_nothing_and_the_next_frame_learns_nothing(state):
    after, _ = frame(state, [STILL._replace(shift_x=1.0, peak=0.01)])
    assert after.motion == state.motion
    assert frame(after, [STILL])[1][0].rate == 0


def test_a_jump_of_the_light_is_searched_again_at_the_new_gain(state):
    _, (first, second) = frame(state, [STILL._replace(light=200.0)] * 2)
    assert second == first._replace(gains=(0.5,) * 3, ceiling=1600, rate=0, colour_rate=0)


def test_any_frame_takes_at_most_four_steps_learns_once_and_can_be_replayed(state):
    rng, lengths = np.random.default_rng(0), set()
    for _ in range(300):
        found = [
            STILL._replace(shift_x=rng.normal(0, 3), peak=rng.random(), light=rng.uniform(60, 140))
            for _ in range(4)
        ]
        after, commands = frame(state, found)
        assert frame(state, found) == (after, commands)
        assert not any(command.rate or command.colour_rate for command in commands[1:])
        lengths.add(len(commands))
        state = after
    assert lengths == {1, 2, 3, 4}
    assert isinstance(hash(state), int)  # so nothing in it can change
