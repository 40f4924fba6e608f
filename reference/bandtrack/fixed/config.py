"""The sizes and word lengths that the fixed model and the HDL are both built from."""

import zlib
from dataclasses import astuple, dataclass

from bandtrack.errors import InputError
from bandtrack.pipeline.layout import CELL, COLOUR_BITS, PLANES

_RANGES = {
    "colour_bits": (1, COLOUR_BITS, "the planes' bins are no finer than that"),
    "word_bits": (10, 24, "shorter words hold no features, and a multiplier takes no longer ones"),
    "twiddle_bits": (6, 18, "a multiplier's second input has 18 bits"),
    "guard_bits": (0, 12, "the learning rate has 12 bits, so more would hold nothing"),
    "interpolation_bits": (1, 8, "planes have 8 bits, so finer weights would change nothing"),
    "entropy_bits": (1, 8, "the neighbours' mean has 8 bits"),
    "max_bands": (3, 64, "there are three planes, and the table of weights has 64 places"),
    "lanes": (1, 8, "a lane takes a pair of channels, and there are at most 16"),
    "ports": (1, 3, "a Zynq has four HP ports, and the targets' state takes one"),
    "statistics": (0, 1, "the core has that block, or has not"),
}
_CHOICES = {"bus_bits": (64, 128), "grid": (8, 16, 32), "channels": (6, 8, 10, 12, 14, 16)}


@dataclass(frozen=True)
class CoreConfig:
    """One build of the core. `bus_bits`, `max_bands` and the last three change no result."""

    bus_bits: int = 64  # width of each AXI master's data
    max_bands: int = 32  # samples in a pixel's tile
    grid: int = 32  # cells along each side of the search window
    channels: int = 8  # after projection; two share a complex word
    colour_bits: int = COLOUR_BITS  # for each axis of the colour histograms
    word_bits: int = 18  # features, spectra, filters and responses
    twiddle_bits: int = 18  # sines and cosines
    guard_bits: int = 6  # extra low bits of the model, without which slow learning stalls
    interpolation_bits: int = 6  # bilinear weights
    entropy_bits: int = 6  # the neighbours' mean in the entropy histogram
    lanes: int = 1  # pairs of channels that the filter works on at once
    ports: int = 1  # AXI masters that read the frame, each every so many rows
    statistics: int = 1  # whether it has the block that scores bands as the paper does

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) is not int:
                raise InputError(f"{name} is a whole number, not {value!r}")
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                listed = ", ".join(map(str, choices))
                raise InputError(f"{name} is one of {listed}, not {getattr(self, name)}")
        for name, (low, high, reason) in _RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise InputError(
                    f"{name} = {getattr(self, name)} is outside {low} to {high}: {reason}"
                )
        if self.pairs % self.lanes:
            raise InputError(
                f"lanes = {self.lanes} does not divide the {self.pairs} pairs "
                f"of {self.channels} channels"
            )

    def check_bands(self, samples: int) -> None:
        """Refuse a tile of more samples than the core has weights for."""
        if samples > self.max_bands:
            raise InputError(
                f"the core takes up to {self.max_bands} bands, and this frame has {samples}: "
                "use the float backend"
            )

    @property
    def digest(self) -> int:
        """A 32-bit hash, by which a driver knows that a bitstream has this configuration."""
        return zlib.crc32(repr(astuple(self)).encode())

    @property
    def pairs(self) -> int:
        """Complex maps: channel 2p is the real part of pair p, and 2p + 1 its imaginary part."""
        return self.channels // 2

    @property
    def batches(self) -> int:
        """Pairs that a lane takes in turn: pair p is in batch p // lanes, on lane p % lanes."""
        return self.pairs // self.lanes

    @property
    def patch_lanes(self) -> int:
        """Patch pixels a clock: two with lanes, if a cell then has a clock for each channel."""
        return 2 if self.lanes > 1 and self.channels <= CELL**2 // 2 else 1

    @property
    def bins(self) -> int:
        """Of a colour histogram."""
        return 1 << PLANES * self.colour_bits

    @property
    def sample_fraction(self) -> int:
        """Bits after the point in features, their spectra and the model, which stay under 64."""
        return self.word_bits - 7

    @property
    def filter_fraction(self) -> int:
        """Bits after the point in filters, which stay under 4."""
        return self.word_bits - 3

    @property
    def response_fraction(self) -> int:
        """Bits after the point in responses, which stay under 16, and in other channel sums."""
        return self.word_bits - 5

    @property
    def twiddle_fraction(self) -> int:
        return self.twiddle_bits - 2


# Small enough for the whole core to run under an event-driven simulator.
TINY = CoreConfig(grid=8, channels=6, colour_bits=2, entropy_bits=2)
