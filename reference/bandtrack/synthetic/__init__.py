"""Seeded hyperspectral clips with exact truth, for the demo, tests and benchmarks."""

from bandtrack.synthetic.clip import Clip
from bandtrack.synthetic.scenes import generate

__all__ = ["Clip", "generate"]
