"""The constants of fHOG and SSHMG, which their float and fixed forms share."""

import math

BORDER_GAIN = 8 / 7  # a border cell misses an eighth of its votes
CLIP = 0.2  # the most that a normalised bin may be

DIRECTIONS = 18
AXES = DIRECTIONS // 2
# Slopes of the edges between fHOG's bins in the first quadrant.
DIRECTION_EDGES = tuple(math.tan(math.radians(angle)) for angle in (10, 30, 50, 70))
TEXTURE_GAIN = 0.2357  # 1 / sqrt(18)
ENERGY_FLOOR = 1e-4 / 4  # over the cell's side to the fourth, it is added to a block's energy

GROUP = 4  # bands pooled into one histogram of SSHMG
SPATIAL_BINS = 9
SPECTRAL_BINS = 4
# Cosines of the edges between spatial bins, and slopes of those between spectral bins.
AZIMUTH_EDGES = tuple(math.cos(math.radians(angle)) for angle in (40, 80, 120, 160))
ELEVATION_EDGES = tuple(math.tan(math.radians(angle)) for angle in (22.5, 67.5))


def grouped_bands(count: int) -> list[int]:
    """Each band, and then copies of the last ones to fill an incomplete group."""
    bands = list(range(count))
    # Copies of a lone band would only scale its histograms, which are normalised.
    copies = -count % GROUP if count > 1 else 0
    return bands + bands[count - copies :]
