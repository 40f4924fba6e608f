"""Generated colour clips of the four cases of the camshift-pf paper, before a still camera."""

import cv2
import numpy as np

from bandtrack.synthetic.actor import Actor
from bandtrack.synthetic.clip import Clip

CASES = ("partial", "look-alike", "manoeuvres", "branches")
WIDTH, HEIGHT, FRAMES = 320, 200, 100
SIDES = np.array([24, 44])


def clip_of(case, seed):
    """A red figure crosses a green and brown scene. The seed sets textures, speeds and turns."""
    rng = np.random.default_rng([seed, CASES.index(case)])
    time = np.arange(FRAMES)[:, None] - FRAMES / 2
    middle = np.array([WIDTH, HEIGHT]) / 2
    route = middle + time * [rng.uniform(1.6, 2.4), rng.uniform(-0.6, 0.6)]
    if case == "manoeuvres":
        corners = rng.uniform(SIDES, 2 * middle - SIDES, (6, 2))
        legs = np.linspace(0, len(corners) - 1, FRAMES)
        route = np.column_stack([np.interp(legs, range(len(corners)), axis) for axis in corners.T])
    coat = _texture(rng, (170, 50, 45), (40, 70), 0.15)
    actors = [Actor(coat, _boxes(route, SIDES), seed)]
    oncoming = middle + time * [-rng.uniform(1.2, 2.4), rng.uniform(-0.3, 0.3)]
    if case == "partial":  # a figure in the same coat hides about half of it
        actors.append(Actor(coat, _boxes(oncoming + np.array([0, 20]), SIDES), seed + 1))
    if case == "look-alike":  # a larger one hides all of it
        actors.append(Actor(coat, _boxes(oncoming, 1.25 * SIDES), seed + 1))
    if case == "branches":
        actors += [_branch(rng, time) for _ in range(30)]
    ground = _texture(rng, (85, 115, 70), (WIDTH, HEIGHT), 0.25)
    return Clip(case, ground, tuple(actors), actors[0].path, np.ones((FRAMES, 3)), seed)


def _branch(rng, time):
    """A thin bar, upright or level, that sways in front of the middle of the route."""
    sides = (rng.uniform(3, 7), 110) if rng.random() < 0.5 else (90, rng.uniform(2, 5))
    sway = 2 * np.sin(time / rng.uniform(2, 5) + rng.uniform(0, 6, 2))
    route = rng.uniform((120, 60), (230, 140)) + sway
    return Actor(_texture(rng, (75, 65, 35), (16, 16), 0.3), _boxes(route, sides), 0)


def _texture(rng, colour, size, roughness):
    knots = rng.normal(size=(size[1] // 8, size[0] // 8, 4)).astype(np.float32)
    noise = cv2.resize(knots, size, interpolation=cv2.INTER_CUBIC)
    return np.float32(colour) * np.exp(roughness * (noise[..., :1] + 0.4 * noise[..., 1:]))


def _boxes(centres, sides):
    return np.column_stack([centres - np.array(sides) / 2, np.tile(sides, (len(centres), 1))])
