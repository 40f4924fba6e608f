"""Random scenes, with the difficulties that a caller asks for."""

import numpy as np

from bandtrack.arrays import Floats
from bandtrack.errors import InputError
from bandtrack.frame import check_size
from bandtrack.synthetic.actor import Actor, texture_size
from bandtrack.synthetic.clip import Clip
from bandtrack.synthetic.materials import (
    RANGES,
    Camera,
    dim_tint,
    fractal,
    look_alike,
    smooth_curve,
)

SPEED = 1.8  # pixels a frame on each axis at most; real HOT targets mostly move 0 to 3
SIZE_CHANGE = 1.7  # between extremes, as in the median HOT video
SHAPE_CHANGE = 2.0  # of the aspect ratio, likewise
LIGHT_CHANGE = 2.0
CHANGE_FRAMES = 240  # the period of those changes


def generate(
    seed: int = 0,
    *,
    frames: int = 120,
    bands: int = 16,
    size: tuple[int, int] = (256, 160),
    target: tuple[float, float] = (28, 32),
    few_band: bool = False,
    distractors: int = 0,
    occlusion: bool = False,
    size_change: bool = False,
    shape_change: bool = False,
    light_change: bool = False,
) -> Clip:
    """A clip of a target that wanders over a textured scene. Sizes are (width, height).

    `few_band` shows the target only in the three dimmest bands. Each distractor has its pattern
    in another material, and passes close behind it. `occlusion` hides it for a few frames halfway.
    """
    if bands not in RANGES:
        raise InputError(f"clips have 15, 16 or 25 bands, as the HOT cameras do, not {bands}")
    check_size(size[1], size[0], bands, "the clip")
    if frames < 1 or seed < 0 or distractors < 0:
        raise InputError("a clip needs a frame or more, and a seed and distractors from 0")
    if not all(2 <= side <= room / 2 for side, room in zip(target, size, strict=True)):
        raise InputError(f"a target's sides run from 2 to half the frame's {size}, not {target}")

    # A stream for each part, so that switching one difficulty on leaves the rest as they were.
    scenery, motion, cast, cover, lamp = (np.random.default_rng([seed, part]) for part in range(5))
    camera = Camera.random(scenery, bands)
    background = camera.surface(scenery, size, materials=6, patch=48)
    background *= np.exp(0.2 * fractal(scenery, size, max(size)))[..., None]

    path = _wander(motion, frames, size, _sizes(motion, frames, target, size_change, shape_change))
    texture = camera.surface(cast, texture_size(path), materials=3, patch=min(target) / 2)
    if few_band:
        texture = dim_tint(cast, background, texture.mean(axis=-1))
    actors = [Actor(texture, path, seed, tint=few_band)]
    for number in range(1, distractors + 1):
        meeting = frames * number // (distractors + 1)
        route = crossing(cast, path, meeting, miss=0.7)
        actors.insert(0, Actor(look_alike(cast, texture), route, seed, tint=few_band))
    if occlusion:
        route = crossing(cover, path, frames // 2, scale=1.3)
        surface = camera.surface(cover, texture_size(route), materials=2, patch=max(target))
        actors.append(Actor(surface, route, seed + 1))

    light = changing_light(lamp, frames, bands) if light_change else np.ones((frames, bands))
    name = f"generated-{'few-band-' * few_band}{seed}"
    wavelengths = tuple(camera.wavelengths.tolist())
    return Clip(name, background, tuple(actors), path, light, seed, wavelengths)


def crossing(
    rng: np.random.Generator, path: Floats, meeting: int, miss: float = 0, scale: float = 1
) -> Floats:
    """A straight route that passes `path` at frame `meeting`, `miss` box sides from its centre."""
    centres = path[:, :2] + path[:, 2:] / 2
    step = centres[meeting] - centres[max(meeting - 1, 0)]
    # Against the target's own heading, more or less, so that the two soon part.
    angle = np.arctan2(step[1], step[0]) + rng.uniform(0.5, 1.5) * np.pi
    heading = np.array([np.cos(angle), np.sin(angle)])
    sides = path[meeting, 2:]
    closest = centres[meeting] + miss * sides * heading[::-1] * (1, -1)
    route = closest + np.outer(np.arange(len(path)) - meeting, SPEED * heading)
    return np.column_stack([route - scale * sides / 2, np.tile(scale * sides, (len(path), 1))])


def changing_light(rng: np.random.Generator, frames: int, bands: int) -> Floats:
    """Light that doubles or halves over a dozen frames mid-clip, and shifts colour as it does."""
    progress = 0.5 + 0.5 * np.tanh((np.arange(frames) - frames * rng.uniform(0.3, 0.6)) / 4)
    change = rng.choice([-1, 1]) * np.log(LIGHT_CHANGE) + 0.06 * smooth_curve(rng, bands)
    light: Floats = np.exp(np.outer(progress, change))
    return light


def _sizes(
    rng: np.random.Generator, frames: int, first: tuple[float, float], grow: bool, stretch: bool
) -> Floats:
    swing = (1 - np.cos(2 * np.pi * np.arange(frames) / CHANGE_FRAMES))[:, None] / 2
    growth, aspect = rng.choice([-1, 1], 2) * np.log([SIZE_CHANGE, SHAPE_CHANGE])
    change = grow * growth + stretch * aspect * np.array([0.5, -0.5])
    sizes: Floats = np.array(first) * np.exp(swing * change)
    return sizes


def _wander(rng: np.random.Generator, frames: int, size: tuple[int, int], sizes: Floats) -> Floats:
    """Boxes along a slow sweep of the frame with a quicker sway on top."""
    reach = np.maximum(np.array(size) - sizes.max(axis=0), 2) / 2
    time = np.arange(frames)[:, None]
    centres = np.array(size) / 2
    for share in (0.85, 0.1):
        rate = rng.uniform(0.4, 0.6, 2) * SPEED / (share * reach)
        centres = centres + share * reach * np.sin(rate * time + rng.uniform(0, 2 * np.pi, 2))
    return np.column_stack([centres - sizes / 2, sizes])
