"""A linear SVM on compressed multiwavelet features, in a particle filter."""

from typing import Any

from bandtrack.tracker import Tracker
from bandtrack.trackers.companion import build
from bandtrack.trackers.wavelet_svm.tracker import WaveletSvmTracker


def create(name: str, backend: str, **options: Any) -> Tracker:
    return build(name, WaveletSvmTracker, options)
