"""The control step alone, on measurements that no engine made."""

import numpy as np
import pytest

from bandtrack.box import Box
from bandtrack.dataflow.records import flatten
from bandtrack.frame import Frame
from bandtrack.pipeline.engine import Measurement
from bandtrack.trackers.fast import control
from bandtrack.trackers.fast.exposure import Exposure
from bandtrack.trackers.fast.motion import Motion, Window
from bandtrack.trackers.fast.search import MAX_SWEEP, SWEEP_FRAMES, Search
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.state import Task, TrackState
from bandtrack.trackers.fast.steering import DOUBLE, traced

SETTINGS, BOX = Settings(), Box(80, 60, 32, 32)


def seen(peak=1.0, recent=1.0, first=1.0, **others):
    """A measurement with that likeness to the template and to the first frame."""
    products = {"energy": 1.0, "template": 1.0, "recent": recent, "first": first}
    return Measurement(
        **{f"{group}_{k}": v for group in ("gradient", "colour") for k, v in products.items()},
        **dict.fromkeys(("shift_x", "shift_y", "stretch_x", "stretch_y"), 0.0),
        peak=peak,
        rival=0.2,
        inertia=1.0,
        light=100.0,
    )._replace(**others)


STILL, NOTHING = seen(), seen(peak=0.1, recent=0.1, first=0.1)


def first_state(box=BOX, shape=(200, 300)):
    motion = Motion.first(box, Frame.of(np.zeros(shape, np.uint8)), 32, SETTINGS)
    exposure = Exposure(first_gains=(1.0, 1.0, 1.0), first_bright=200.0)
    return frame(control.untrained(motion, exposure), lambda _: STILL)[0]


@pytest.fixture
def state():
    return first_state()


def frame(state, measure, steering=DOUBLE):
    """The state after a frame, and the commands that it took. `measure` is given each window."""
    commands = []
    state = steering.begin_frame(state, SETTINGS)
    while state.task is not Task.NONE:
        commands.append(steering.next_step(state, SETTINGS).command)
        state = steering.advance(state, measure(state.window), SETTINGS)
    return state, commands


def scene(x, y, there, elsewhere=NOTHING):
    """Measures a thing at (x, y), in the windows that hold it."""

    def measure(window):
        across, down = (x - window.x) / window.cell_w, (y - window.y) / window.cell_h
        near = max(abs(across), abs(down)) < 11
        return there._replace(shift_x=across, shift_y=down) if near else elsewhere

    return measure


def test_a_small_move_takes_one_step(state):
    after, commands = frame(state, lambda _: seen(shift_x=1.0))
    assert len(commands) == 1
    assert after.track.result.box == pytest.approx((80 + SETTINGS.region, 60, 32, 32))
    assert after.track.result.found


def test_while_nothing_matches_nothing_moves_and_nothing_is_learnt(state):
    first, _ = frame(state, lambda _: STILL)
    state, _ = frame(first, lambda _: NOTHING)
    for _ in range(100):
        state, commands = frame(state, lambda _: NOTHING._replace(shift_x=2.0, light=30.0))
        assert not any(command.learn or command.colour_rate for command in commands)
        assert not state.track.result.found
        assert state.track.result.box == first.track.result.box
    for part in ("motion", "exposure", "baseline", "contrast"):
        assert getattr(state.track, part) == getattr(first.track, part)


def test_a_jump_of_the_light_is_searched_again_at_the_new_gain(state):
    after, (first, second) = frame(state, lambda _: seen(light=200.0))
    assert second == first._replace(gains=(0.5,) * 3, ceiling=1600)
    assert after.track.exposure.gains == second.gains


def test_a_lost_target_is_found_anywhere_in_the_frame():
    rng = np.random.default_rng(0)
    for _ in range(20):
        state = first_state(shape=(480, 640))
        for _ in range(rng.integers(5, 40)):
            state, _ = frame(state, lambda _: NOTHING)
        x, y = rng.uniform(0, (640, 480))
        for _ in range(30):
            state, _ = frame(state, scene(x, y, STILL))
        assert state.track.result.found
        assert state.track.result.box.centre == pytest.approx((x, y))


def test_what_passes_for_the_target_in_one_frame_only_is_not_taken(state):
    for number in range(60):
        measure = scene(250, 150, STILL) if number % 2 else lambda _: NOTHING
        state, _ = frame(state, measure)
        assert not state.track.result.found


def test_a_track_on_something_unlike_the_first_frame_gives_way_to_the_target(state):
    occluder, steps = seen(first=0.3), []
    for _ in range(25):
        state, commands = frame(state, scene(96 + 60, 76, STILL, elsewhere=occluder))
        steps += commands
    assert state.track.result.box.centre == pytest.approx((96 + 60, 76))
    assert all(command.first_filter for command in steps if command.anywhere)
    assert max(command.rate for command in steps) == SETTINGS.takeover_rate


def test_the_sweep_of_a_large_frame_is_spread_over_more_frames():
    for shape, count in ((200, 300), 2), ((2160, 3840), MAX_SWEEP):
        bounds = first_state(shape=shape).track.motion.bounds
        search, places = Search(Window(96, 76, 3.0, 3.0)), set()
        assert min(search.pace(bounds, SETTINGS), MAX_SWEEP) == count
        for _ in range(SWEEP_FRAMES * count):
            search, window = search.next_swept(bounds, SETTINGS)
            places.add(window)
        assert all(0 < x < shape[1] and 0 < y < shape[0] for x, y, *_ in places)


def random_frames(count):
    """Measurements for each frame's steps, which lose the target and find it again and again."""
    rng = np.random.default_rng(0)
    for number in range(count):
        level = 1.0 if number % 30 < 10 else 0.4
        yield [
            seen(
                *(level * rng.random(3)).tolist(),
                shift_x=rng.normal(0, 3),
                light=rng.uniform(60, 140),
            )._replace(stretch_x=rng.normal(0, 0.1), colour_energy=rng.uniform(0.8, 1.2))
            for _ in range(control.MAX_STEPS)
        ]


def test_the_traced_graphs_in_double_precision_are_the_python_functions():
    state, graphs, tasks = first_state(shape=(600, 900)), traced(float), set()
    for found in random_frames(200):
        expected, commands = frame(state, lambda _, steps=iter(found): next(steps))  # noqa: B008
        after, planned = frame(state, lambda _, steps=iter(found): next(steps), graphs)  # noqa: B008
        assert planned == commands
        assert [*flatten(TrackState, after)] == [*flatten(TrackState, expected)]
        tasks.add((len(commands), after.track.result.found, after.track.jumped))
        state = after
    assert len(tasks) > 12


def test_single_precision_goes_on_counting_and_training_after_a_day_of_frames(state):
    state, trained = state._replace(track=state.track._replace(age=(2 << 20) - 6)), []
    for _ in range(13):
        state, (command,) = frame(state, lambda _: STILL, traced())
        trained.append(command.train)
    assert trained[1:] == [False, True, False, False] * 3 and state.track.age < 2 << 20


def test_any_frame_has_a_bounded_number_of_steps_learns_once_and_can_be_replayed():
    lengths, state = set(), first_state(shape=(2000, 3000))
    for found in random_frames(1500):

        def replay(state, found=found):
            measurements = iter(found)
            return frame(state, lambda _: next(measurements))

        after, commands = replay(state)
        assert replay(state) == (after, commands)
        assert not any(command.learn for command in commands[1:])
        assert sum(command.colour_rate > 0 for command in commands) <= 1
        assert 0 <= after.track.result.confidence <= 1
        assert after.track.result.found or after.track.result.box == state.track.result.box
        lengths.add(len(commands))
        state = after
    assert lengths == set(range(1, control.MAX_STEPS + 1))
    assert isinstance(hash(state), int)  # so nothing in it can change


def test_no_step_reads_beyond_the_reach_that_was_given_before_its_frame():
    rng, narrow = np.random.default_rng(0), 0
    for _ in range(150):
        shape = rng.integers(20, 1500, 2).tolist()
        box = Box.around(*rng.uniform(-0.05, 1.05, 2) * shape[::-1], *np.exp(rng.uniform(1, 6, 2)))
        state = first_state(box, shape)
        for _ in range(6):
            left, top, right, bottom = control.reach(state, SETTINGS)
            narrow += (right - left) * (bottom - top) < shape[0] * shape[1]
            shifts = rng.choice([-16.5, 0, 15.5], 2).tolist()
            state = control.begin_frame(state, SETTINGS)
            while state.task is not Task.NONE:
                rows, columns = (span.slice for span in control.next_step(state, SETTINGS)[:2])
                assert top <= rows.start < rows.stop <= bottom
                assert left <= columns.start < columns.stop <= right
                state = control.advance(state, seen(shift_x=shifts[0], shift_y=shifts[1]), SETTINGS)
    assert narrow > 500
