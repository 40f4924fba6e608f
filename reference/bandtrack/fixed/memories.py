"""The memories in which the core keeps what a track has learnt."""

from typing import NamedTuple

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import COUNT


class Extent(NamedTuple):
    bits: int
    depth: int


def learnt_memories(config: CoreConfig) -> dict[str, Extent]:
    """Each is `kept_` and its name in `CoreModel`. A word has both parts, or both histograms."""
    spectra = Extent(2 * config.word_bits, config.pairs * config.grid**2)
    return {
        "kept_histograms": Extent(2 * COUNT.width, config.bins),
        "kept_sample": spectra,
        "kept_first": spectra,
        "kept_model": spectra._replace(bits=spectra.bits + 2 * config.guard_bits),
        "kept_template": spectra,
        "kept_filter": spectra,
        "kept_first_centred": spectra,
        "kept_first_filter": spectra,
    }
