"""How much the centred sample looks like the template, and like the first frame's sample."""

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.arithmetic import round_shift
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import PRODUCT, TAPER
from bandtrack.pipeline.layout import ChannelRoles

# A group's readings are named by the group, and then by one of `PRODUCTS` or "exponent".
GROUPS = ("gradient", "colour")
PRODUCTS = ("energy", "recent", "first", "template")


def similarity(
    sample: Ints, template: Ints, first: Ints, support: Ints, config: CoreConfig
) -> dict[str, int]:
    """The readings of both groups of channels, from complex maps of cells."""
    roles = ChannelRoles.of(config.channels)
    maps = [m.swapaxes(0, 1).reshape(config.channels, -1) for m in (sample, template, first)]
    readings = {}
    for group, channels in zip(GROUPS, (roles.gradients, roles.colours), strict=True):
        z, t, f = (m[channels] for m in maps)
        sums = round_shift(products(z, t, f, support.ravel()), config.sample_fraction)
        mantissas, readings[f"{group}_exponent"] = shared_exponent(sums.tolist())
        for name, mantissa in zip(PRODUCTS, mantissas, strict=True):
            readings[f"{group}_{name}"] = mantissa
    return readings


def products(sample: Ints, template: Ints, first: Ints, support: Ints) -> Ints:
    """`bandtrack.pipeline.similarity.products`. The weighted factor is rounded to a word."""
    weighted, weighted_template = (
        round_shift(words * support, TAPER.fraction) for words in (sample, template)
    )
    terms = (weighted * sample, weighted * template, weighted * first, weighted_template * template)
    return np.array([term.sum() for term in terms])


def shared_exponent(sums: list[int]) -> tuple[list[int], int]:
    """The sums as PRODUCT words, rounded down, and the fewest bits that they lose to fit."""
    longest = max(max(total, ~total).bit_length() for total in sums)
    exponent = max(longest + 1 - PRODUCT.width, 0)
    return [total >> exponent for total in sums], exponent
