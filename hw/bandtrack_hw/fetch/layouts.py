"""What the parts of the fetch pass to each other.

Memory is seen as words of `lanes` samples: a beat of 16-bit samples, or half a beat of 8-bit ones.
A segment is one line of one tile, and a piece is the part of a segment that lies in one word.
"""

from amaranth.lib.data import ArrayLayout, StructLayout

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import SAMPLE
from bandtrack_firmware.registers import SIDE_BITS, TILE_BITS
from bandtrack_hw.axi.signatures import MEMORY_ADDRESS_BITS

# A line of a 4x4 mosaic's tile. A word of twice as many lanes can carry two tiles at once.
TILE_LANES = 4

CROP = StructLayout(
    {
        "address": MEMORY_ADDRESS_BITS,  # of the first sample
        "rows": SIDE_BITS,
        "columns": SIDE_BITS,
        "lines": TILE_BITS,  # in a tile
        "samples": TILE_BITS,  # in a line
        "wide": 1,  # samples have 16 bits, not 8
        "row_stride": MEMORY_ADDRESS_BITS,  # in bytes; sums wrap, so it may be negative
        "line_stride": MEMORY_ADDRESS_BITS,
        "column_stride": MEMORY_ADDRESS_BITS,
    }
)

PLACE = StructLayout(
    {
        "halves": 2,  # which halves of the word are tiles of their own; 0 if it is not split
        "top": 1,  # in the first line of its tile
        "bottom": 1,  # in the last
        "ends_segment": 1,
        "ends_line": 1,  # in the crop's last column
        "ends_crop": 1,
    }
)


def lanes(config: CoreConfig) -> int:
    return config.bus_bits // SAMPLE.width


def span_layout(config: CoreConfig) -> StructLayout:
    """Lanes `low` of `word` to `high` of `word` + `extra`. Lane 0 of `word` would be `band`."""
    lane = range(lanes(config))
    return StructLayout(
        {
            "word": range((1 << MEMORY_ADDRESS_BITS) // lanes(config)),
            "extra": range((1 << TILE_BITS) // lanes(config)),
            "low": lane,
            "high": lane,
            "band": range(config.max_bands),
            "place": PLACE,
        }
    )


def piece_layout(config: CoreConfig) -> StructLayout:
    """A word's samples with the band of each. Lanes outside the piece hold zero."""
    return StructLayout(
        {
            "samples": ArrayLayout(SAMPLE.width, lanes(config)),
            "bands": ArrayLayout(range(config.max_bands), lanes(config)),
            "place": PLACE,
        }
    )
