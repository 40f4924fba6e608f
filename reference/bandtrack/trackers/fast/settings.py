"""The one parameter set of `fast`. Lengths are in target sizes unless they say otherwise."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # The search window
    region: float = 4.0  # its side, for a square target
    squareness: float = 0.5  # 0 gives it the target's shape, and 1 makes it square
    taper: float = 0.8  # the power of its Hann window
    momentum: float = 0.1  # the share of the target's velocity by which it moves ahead
    prior: float = 0.15  # the precision of the Gaussian that favours small movements

    # Planes
    span: float = 160.0  # levels between the window's dark and bright ends
    balance: float = 0.0  # how far colour video is white-balanced; spectral bands always are
    material: float = 40.0  # levels between surround and target, in the material plane
    material_noise: float = 16.0  # or fewer, to keep that plane's spread within this
    ridge: float = 0.1
    wide: float = 0.5
    base: float = 1.0
    light_rate: float = 0.03  # at which the gain follows the light
    light_step: float = 1.3  # a greater change between two frames is followed at once

    # Features
    floor: float = 12.0  # gradients well under this many levels count for little
    clip: float = 0.33  # the most that a normalised gradient bin may be
    gradient: float = 1.45  # weights of the cues
    spectral: float = 0.15
    brightness: float = 1.8
    chroma: float = 4.4
    likelihood: float = 0.55
    evenness: float = 0.5  # how far each cue's weight makes up for its strength in frame 1
    gain: float = 1.0

    # The filter
    label: float = 0.072  # the deviation of the desired response
    mask: float = 0.92  # the filter's extent
    rate: float = 0.05  # at which the model learns
    early_rate: float = 0.3  # or this over the frame's number, while that is more
    anchor: float = 0.25  # the first frame's lasting share of the model
    pull: float = 0.3  # weight of the likelihood's box filter, against the usual peak

    # Colour histograms
    colour_rate: float = 0.015
    core: float = 0.95  # the extent that counts as the target
    roundness: float = 0.0
    margin: float = 1.0  # the surround begins here
    surround: float = 2.0  # and ends here
    doubt: float = 2.5e-5  # colours with a smaller share than this are neither's

    # Size and shape
    reach: float = 0.58  # the deviation of the cells' weights
    chroma_emphasis: float = 0.25  # against the gradients' say
    likelihood_emphasis: float = 1.5
    growth: float = 0.75  # the share of a measured change of size that is taken
    reshaping: float = 0.27  # and of shape
    max_growth: float = 0.08  # in one frame
    shape_memory: float = 0.03  # the rate at which the shape returns to the first one

    # Confidence: the peak against the usual one
    first_peak: float = 0.7  # the usual peak at first, against the first frame's own
    peak_rate: float = 0.05  # at which the usual peak follows
    least_peak: float = 0.15  # and how low it may go, against the first frame's own
    lost: float = 0.2  # under this confidence the box stays put, and nothing is learned
    unsure: float = 0.2  # learning begins here
    sure: float = 0.85  # and has its full rate from here
