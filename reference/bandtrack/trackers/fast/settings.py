"""The one parameter set of `fast`. Lengths are in target sizes unless they say otherwise."""

import math
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

from bandtrack.catalogue import check_options
from bandtrack.errors import InputError

# Every setting is a number from 0. These have narrower ranges, outside which they mean nothing.
_SHARES = (
    *("squareness", "balance", "light_rate", "own_spread", "scene", "least_plain", "clip"),
    *("contrast_rate", "rate", "template_rate", "early_rate", "anchor", "colour_rate"),
    *("pseudocount", "max_growth", "shape_memory", "peak_share", "peak_rate"),
    *("doubtful_peak_rate", "found", "colour_share", "suspect", "takeover_rate"),
)
_ABOVE_ZERO = (
    *("region", "span", "least_plain", "floor", "faint", "likelihood_weight", "label", "mask"),
    *("core", "pseudocount", "reach", "support", "spacing", "camouflage"),
)
_ORDERED = (("unsure", "sure"), ("margin", "surround"))


@dataclass(frozen=True)
class Settings:
    # The search window
    region: float = 3.04  # its side, for a square target
    squareness: float = 0.357  # 0 gives it the target's shape, and 1 makes it square
    taper: float = 0.321  # the power of its Hann window
    momentum: float = 0.615  # the share of the target's velocity by which it moves ahead
    prior: float = 0.113  # the precision of the Gaussian that favours small movements
    leap: float = 0.3  # after a longer movement, the window is centred and searched again

    # Planes
    span: float = 131.0  # levels between the first window's dark and bright ends
    balance: float = 0.214  # how far colour video is white-balanced; spectral bands fully are
    light_rate: float = 0.0721  # at which the gain follows the light
    light_step: float = 1.3  # a greater change between two frames is followed at once

    # The material plane
    material: float = 60.0  # levels between the surround and the target
    material_lead: float = 1.15  # over three colours, in separation, before it is used at all
    material_noise: float = 25.0  # or fewer, to keep the plane's deviation within this
    material_zero: float = 0.3  # the point between those two that counts as no colour
    smoothing: float = 0.15  # spectra are averaged over this distance before the fit
    own_spread: float = 0.25  # the target's share of the spread that the fit suppresses
    scene: float = 0.25  # the whole scene's share of the rest, beside the surround's
    ridge: float = 0.015  # as a share of each band's deviation
    camouflage: float = 2.0  # deviations by which material must beat brightness to take over
    least_plain: float = 0.25  # the weight that the plain bands keep even then

    # Features
    floor: float = 17.4  # gradients well under this many levels count for little
    clip: float = 0.215  # the most that a normalised gradient bin may be
    gradient_weight: float = 4.1
    spectral_weight: float = 0.286  # of SSHMG's bins, against BHOG's
    brightness_weight: float = 2.18
    chroma_weight: float = 12.5
    material_weight: float = 4.5
    likelihood_weight: float = 2.04
    evenness: float = 0.727  # how far a cue's weight makes up for its strength in frame 1
    faint: float = 0.149  # of a typical strength: an absent cue is not raised without bound
    contrast_rate: float = 0.0507  # at which the channels' gains make up for later changes
    contrast_memory: float = 0.67  # how strongly those gains are drawn back to 1

    # The filter
    label: float = 0.103  # the deviation of the desired response
    mask: float = 1.0  # the filter's extent
    rate: float = 0.062  # at which the model learns
    template_rate: float = 0.118  # and the template, which size and match are judged by
    early_rate: float = 0.472  # they are this over the frame's number, while that is more
    anchor: float = 0.349  # the first frame's lasting share of the model
    box_weight: float = 0.302  # of the box filter on the likelihood, against the usual peak

    # Colour histograms
    colour_rate: float = 0.0234
    core: float = 0.778  # the extent that counts as the target
    roundness: float = 1.53  # how much more its middle counts than its rim
    margin: float = 1.14  # the surround begins here
    surround: float = 2.8  # and ends here
    pseudocount: float = 3e-05  # colours with a smaller share than this are neither's

    # Size and shape
    reach: float = 0.532  # of the cells that count
    edge: float = 3.2  # the power at which their weight falls off; 2 is a Gaussian
    chroma_emphasis: float = 0.517  # these three are against the gradients' weight
    material_emphasis: float = 1.5
    likelihood_emphasis: float = 0.73
    growth: float = 0.898  # gain on a measured change of size, which reads low
    reshaping: float = 0.474  # and of shape
    max_growth: float = 0.095  # in one frame
    shape_memory: float = 0.0511  # the rate at which the shape returns to the first one

    # The match with what the track has lately followed
    support: float = 0.95  # the extent that is compared
    peak_share: float = 0.5  # of the peak over the usual one; the rest is likeness to the template
    rival_weight: float = 0.19  # of the second peak over the first, which counts against it
    identity_weight: float = 0.389  # of a sudden fall of identity, which does too
    first_peak: float = 0.7  # the usual peak at first, against the first frame's own
    least_peak: float = 0.15  # and how low it may go
    peak_rate: float = 0.0856  # at which the usual peak follows a trusted one
    doubtful_peak_rate: float = 0.013  # and an untrusted one
    lost: float = 0.299  # under this match the box stays put, and a search begins
    unsure: float = 0.3  # learning begins here
    sure: float = 0.503  # and has its full rate from here
    found: float = 0.25  # under this confidence the target is not reported as found

    # The search for a lost target
    spacing: float = 0.6  # between windows, as a share of their side
    candidate: float = 0.395  # a peak over this share of the usual one is looked at again
    refound_near: float = 0.52  # the match that a place near the last good one needs at first
    refound: float = 0.62  # and that any other place needs
    wariness: float = 0.01  # by which `lost` and `refound_near` rise towards that in each frame

    # The search for a better target, by identity: the likeness to the first frame
    colour_share: float = 0.41  # of identity; the rest is the gradients'
    doubted: float = 0.423  # under this identity the search runs beside the track
    good: float = 0.85  # a good place has this share of the usual identity
    patience: float = 40.0  # frames after the last good place, for which it runs at full rate
    suspect: float = 0.271  # under this confidence it sweeps the whole frame
    recognised: float = 0.65  # the identity that finds a lost target, whatever its match
    takeover: float = 0.494  # the identity that a candidate needs
    takeover_lead: float = 0.127  # and its lead over the track's
    takeover_rate: float = 0.5  # at which the model then learns it

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            if not is_number or not 0 <= value < math.inf:
                raise InputError(f"{name} is a number from 0, not {value!r}")
            if name in _SHARES and value > 1:
                raise InputError(f"{name} is a share from 0 to 1, not {value}")
            if name in _ABOVE_ZERO and value <= 0:
                raise InputError(f"{name} must be above 0")
        for low, high in _ORDERED:
            if getattr(self, low) >= getattr(self, high):
                raise InputError(
                    f"{low} ({getattr(self, low)}) must be less than {high} ({getattr(self, high)})"
                )


NAMES = tuple(field.name for field in fields(Settings))


def changed(settings: Settings | None, changes: dict[str, Any]) -> Settings:
    """The user's settings, or the defaults, with some replaced by name."""
    if not isinstance(settings, Settings | None):
        raise InputError(f"settings is a Settings object, given in Python, not {settings!r}")
    check_options("fast", changes, NAMES)
    return replace(settings or Settings(), **changes)
