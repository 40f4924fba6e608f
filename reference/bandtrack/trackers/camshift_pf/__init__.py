"""A particle filter whose proposal is Camshift on hue and motion, or GM(1,1) under occlusion."""

from typing import Any

from bandtrack.tracker import Tracker
from bandtrack.trackers.camshift_pf.tracker import CamshiftTracker
from bandtrack.trackers.companion import build


def create(name: str, backend: str, **options: Any) -> Tracker:
    return build(name, CamshiftTracker, options)
