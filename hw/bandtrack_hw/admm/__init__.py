"""The updates of model and template, and the filter's training."""

from bandtrack_hw.admm.blend import Blend
from bandtrack_hw.admm.box_filter import BoxFilter
from bandtrack_hw.admm.template import Template
from bandtrack_hw.admm.train import Train

__all__ = ["Blend", "BoxFilter", "Template", "Train"]
