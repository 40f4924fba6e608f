"""Seeded coefficients, controls and crops that use the whole of each word's safe range."""

import numpy as np

from bandtrack.fixed import program
from bandtrack.fixed.program import Coefficients, Control, Gain
from bandtrack.frame import Frame
from bandtrack.pipeline.geometry import window_axis
from bandtrack.pipeline.layout import CUES


def random_coefficients(rng, config, samples=16, strength=0.025):
    """`strength` is the projection's share of full scale: near 1, later stages saturate."""
    grid = (config.grid, config.grid)
    maps = {
        name: rng.integers(*form.limits, grid, endpoint=True) for name, form in program.MAPS.items()
    }
    for name in ("window", "mask", "support", "prior", "label"):
        maps[name] = rng.integers(0, 1 << program.MAPS[name].fraction, grid, endpoint=True)
    for name in ("target", "surround"):
        maps[name] = rng.integers(0, (1 << program.SHARE.fraction) // (2 * config.grid**2), grid)
    reach = int(program.PROJECTION.limits[1] * strength)
    return Coefficients(
        picks=tuple(rng.integers(0, samples, 2).tolist()),
        mix=rng.integers(*program.MIX.limits, samples, endpoint=True),
        biases=(*rng.integers(-40, 40, 2).tolist(), 128),
        floor=int(rng.integers(1, 8000)),
        clip=int(rng.integers(200, 1024)),
        pseudocount=int(rng.integers(1, 500)),
        projection=rng.integers(-reach, reach, (config.channels, CUES), endpoint=True),
        anchor=int(rng.integers(0, 4097)),
        emphasis=rng.integers(0, 16, config.pairs),
        maps=maps,
    )


def random_step(rng, config, frame: Frame, restart=False, **fixed):
    """A crop of a full-scale `frame`, and a control for it, with the `fixed` words as given."""
    (rows, down), (columns, across) = (
        window_axis(rng.uniform(0, n), np.exp(rng.uniform(0, 2.5)), n, config.grid)
        for n in frame.shape[:2]
    )
    gains = tuple(Gain(int(rng.integers(1 << 15, 1 << 16)), bits) for bits in (24, 24, 36))
    words = {
        name: 4096 if restart else int(rng.integers(0, 4097))
        for name in ("rate", "template_rate", "colour_rate")
    }
    words.update({name: restart or bool(rng.random() < 0.75) for name in ("learn", "train")})
    words.update({name: bool(rng.random() < 0.3) for name in ("first_filter", "anywhere")})
    words.update({name: int(rng.integers(100, 640)) for name in ("gradient_gain", "colour_gain")})
    return frame.crop(rows.slice, columns.slice), Control(
        rows=down,
        columns=across,
        gains=gains,
        ceiling=int(rng.integers(1 << 16)),
        box_weight=int(rng.integers(1 << program.BOX_WEIGHT.fraction)),
        restart=restart,
        **{**words, **fixed},
    )
