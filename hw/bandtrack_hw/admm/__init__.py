"""The model's update and the filter's training."""

from bandtrack_hw.admm.blend import Blend
from bandtrack_hw.admm.pull import Pull
from bandtrack_hw.admm.train import Train

__all__ = ["Blend", "Pull", "Train"]
