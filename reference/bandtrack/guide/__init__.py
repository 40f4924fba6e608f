"""Guides: slow detectors or trackers that look now and then, and steer `fast`."""

from bandtrack.guide.nanotrack import NanoTrack
from bandtrack.guide.protocol import Answer, Guide, GuideSource, Looker, Starter
from bandtrack.guide.rules import Rules
from bandtrack.guide.timing import Beside, InStep, Late

__all__ = [
    "Answer",
    "Beside",
    "Guide",
    "GuideSource",
    "InStep",
    "Late",
    "Looker",
    "NanoTrack",
    "Rules",
    "Starter",
]
