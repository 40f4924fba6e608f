"""Generated frames, each with its first box, that take `fast` through every kind of step."""

import numpy as np

from bandtrack.synthetic import generate


def lost_and_found():
    """Frames and the first box: a cut to another scene, and then the target a long way off."""
    clip, other = (generate(seed, frames=30, size=(192, 128), target=(22, 26)) for seed in (1, 2))
    moved = [np.roll(clip[index], 64, axis=1) for index in range(8, 30)]
    return [
        *(clip[index] for index in range(8)),
        *(other[i] for i in range(6)),
        *moved,
    ], clip.truth[0]


def overgrown():
    """The scene fades into another, so slowly that the track learns it, and comes to doubt it."""
    clip, other = (generate(seed, frames=1, size=(192, 128), target=(22, 26)) for seed in (1, 2))
    first, last = clip[0].astype(float), other[0][::-1].astype(float)
    return [
        (first + s * (last - first)).astype(np.uint16) for s in np.linspace(0, 1, 40)
    ], clip.truth[0]
