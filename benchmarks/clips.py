"""Twelve generated clips made of real parts, for want of a whole hyperspectral video.

Backgrounds are real HOT cubes, targets are cut from real cubes, and paths and sizes follow the
truth of real HOT videos. Sensor noise is fresh in each frame. In six of the clips the target
differs from what it covers only in the three dimmest bands. No tracker had a say in any choice.
"""

import os
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from bandtrack.arrays import Floats
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack.synthetic import Clip
from bandtrack.synthetic.actor import Actor, texture_size
from bandtrack.synthetic.materials import RANGES, dim_tint, look_alike
from bandtrack.synthetic.scenes import changing_light, crossing

DATA = Path(os.environ.get("BANDTRACK_DATA", Path(__file__).parents[2] / "shared" / "data"))
FRAMES = 120
BANDS = 16
LABEL_JITTER = 1.5  # frames of smoothing: truth is in whole pixels, and objects do not twitch
GROUND = 0.77  # paths are centred this far down the frame, as are both scenes' own targets
CAVE_WAVELENGTHS = np.arange(400, 701, 10)

# Where each texture is cut: the cube, then x, y, width and height.
TEXTURES = {
    "kangaroo": ("kangaroo", 236, 132, 26, 40),
    "tree": ("kangaroo", 290, 60, 60, 70),
    "player": ("dark-ball", 166, 166, 44, 84),
    "barrier": ("dark-ball", 255, 205, 80, 32),
    "toy": ("cave", 280, 190, 180, 240),
    "chart": ("cave", 60, 270, 170, 170),
}


class Recipe(NamedTuple):
    path: str  # the HOT video whose truth the target follows
    stride: int  # 2 plays it at double speed
    background: str
    texture: str
    few_band: bool = False
    distractor: bool = False
    occlusion: bool = False
    light_change: bool = False


RECIPES = (
    Recipe("basketball", 1, "dark-ball", "barrier"),
    Recipe("bus2", 2, "kangaroo", "chart", light_change=True),
    Recipe("car2", 1, "kangaroo", "tree", distractor=True),
    Recipe("forest2", 1, "kangaroo", "kangaroo", occlusion=True),
    Recipe("rider1", 1, "dark-ball", "player"),
    Recipe("toy2", 2, "dark-ball", "toy", distractor=True),
    Recipe("ball", 1, "kangaroo", "toy", few_band=True),
    Recipe("bus", 1, "kangaroo", "chart", few_band=True),
    Recipe("car", 1, "dark-ball", "barrier", few_band=True),
    Recipe("face", 1, "dark-ball", "toy", few_band=True, light_change=True),
    Recipe("fruit", 2, "kangaroo", "tree", few_band=True),
    Recipe("player", 2, "dark-ball", "kangaroo", few_band=True),
)


def real_clips(data: Path = DATA) -> list[Clip]:
    """The clips. Those whose target shows in few bands have names that start with `few`."""
    cubes = {name: _hot_cube(data, name) for name in ("kangaroo", "dark-ball")}
    cubes["cave"] = _cave_cube(data)
    return [_clip(data, cubes, recipe, seed) for seed, recipe in enumerate(RECIPES)]


def _clip(data: Path, cubes: dict[str, Floats], recipe: Recipe, seed: int) -> Clip:
    rng = np.random.default_rng(seed)
    background = cubes[recipe.background]
    path = _path(data, recipe, background)
    texture = _texture(cubes, recipe.texture, background, path)
    if recipe.few_band:
        texture = dim_tint(rng, background, texture.mean(axis=-1))
    actors = [Actor(texture, path, seed, tint=recipe.few_band)]
    if recipe.distractor:
        route = crossing(rng, path, len(path) // 2, miss=0.7)
        actors.insert(0, Actor(look_alike(rng, texture), route, seed))
    if recipe.occlusion:
        route = crossing(rng, path, len(path) // 2, scale=1.3)
        actors.append(Actor(_texture(cubes, "tree", background, route), route, seed + 1))
    light = np.ones((len(path), BANDS))
    if recipe.light_change:
        light = changing_light(rng, len(path), BANDS)
    name = f"{'few' if recipe.few_band else 'real'}-{recipe.path}"
    return Clip(name, background, tuple(actors), path, light, seed)


def _path(data: Path, recipe: Recipe, background: Floats) -> Floats:
    """The real boxes, moved into the frame, and shrunk if their sweep does not fit."""
    truth = np.loadtxt(data / "hot-scores" / "truth" / f"{recipe.path}_gt.txt")
    path = gaussian_filter1d(truth, LABEL_JITTER, axis=0, mode="nearest")[:: recipe.stride][:FRAMES]
    room = np.array(background.shape[1::-1])
    path[:, :2] -= path[:, :2].min(axis=0)
    sweep = (path[:, :2] + path[:, 2:]).max(axis=0)
    shrink = min(1, *(room / sweep))
    path, sweep = path * shrink, sweep * shrink
    path[:, :2] += np.clip(room * (0.5, GROUND) - sweep / 2, 0, room - sweep)
    return path


def _texture(cubes: dict[str, Floats], name: str, background: Floats, path: Floats) -> Floats:
    """A real cut-out, under the background's light and as bright as the ground it crosses."""
    source, x, y, width, height = TEXTURES[name]
    cube = cubes[source]
    cut = (
        cube[y : y + height, x : x + width] / cube.mean(axis=(0, 1)) * background.mean(axis=(0, 1))
    )
    columns, rows = (path[:, :2] + path[:, 2:] / 2).astype(int).T
    ground = background[rows.clip(0, len(background) - 1), columns.clip(0, background.shape[1] - 1)]
    cut = np.minimum(cut * (ground.mean() / cut.mean()), background.max(axis=(0, 1)))
    bands = [
        cv2.resize(cut[..., band], texture_size(path), interpolation=cv2.INTER_AREA)
        for band in range(BANDS)
    ]
    return np.stack(bands, axis=-1)


def _hot_cube(data: Path, name: str) -> Floats:
    mosaic = cv2.imread(str(data / "hot" / name / "HSI" / "0001.png"), cv2.IMREAD_UNCHANGED)
    return np.ascontiguousarray(Frame.of(mosaic, Sensor.parse("vis")).cube(), np.float32)


def _cave_cube(data: Path) -> Floats:
    """The CAVE scene, in the bands nearest to the HOT camera's."""
    files = sorted((data / "cubes" / "cave-chart-and-stuffed-toy").glob("*.png"))
    wanted = np.linspace(*RANGES[BANDS], BANDS)
    nearest = np.abs(wanted[:, None] - CAVE_WAVELENGTHS).argmin(axis=1)
    bands = [cv2.imread(str(files[index]), cv2.IMREAD_ANYDEPTH) for index in nearest]
    return np.stack(bands, axis=-1).astype(np.float32)
