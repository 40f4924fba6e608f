"""Every block of the core by name, for export and synthesis."""

from collections.abc import Callable

from amaranth.lib import wiring

from bandtrack.fixed.config import CoreConfig
from bandtrack.pipeline.layout import PLANES
from bandtrack_firmware.registers import REGISTERS
from bandtrack_hw.admm import Blend, BoxFilter, Template, Train
from bandtrack_hw.axi import Reader, RegisterFile, Writer
from bandtrack_hw.camera import Camera
from bandtrack_hw.control.float_unit import FloatUnit
from bandtrack_hw.control.unit import ControlUnit
from bandtrack_hw.correlate import Correlate
from bandtrack_hw.crop_reader import CropReader
from bandtrack_hw.features import Features
from bandtrack_hw.features.histograms import Histograms
from bandtrack_hw.features.likelihood import Likelihood
from bandtrack_hw.features.normalise import Normalise
from bandtrack_hw.features.orientation import Orientation
from bandtrack_hw.features.projection import Projection
from bandtrack_hw.fetch import Fetch
from bandtrack_hw.fft import Transform
from bandtrack_hw.filter import Filter
from bandtrack_hw.peak import PeakFinder, RivalFinder
from bandtrack_hw.planes import Planes
from bandtrack_hw.resample import Resample
from bandtrack_hw.scheduler.block import Scheduler
from bandtrack_hw.scheduler.swap import Swap
from bandtrack_hw.shift import Recentre
from bandtrack_hw.similarity import Similarity
from bandtrack_hw.size import Moments
from bandtrack_hw.statistics import BandStatistics

BLOCKS: dict[str, Callable[[CoreConfig], wiring.Component]] = {
    "registers": lambda config: RegisterFile(REGISTERS),
    "reader": lambda config: Reader(config.bus_bits),
    "writer": lambda config: Writer(config.bus_bits),
    "camera": lambda config: Camera(config.bus_bits),
    "scheduler": Scheduler,
    "crop_reader": CropReader,
    "statistics": lambda config: BandStatistics(config.entropy_bits),
    "resample": Resample,
    "features": Features,
    "filter": Filter,
    # The parts of `scheduler`.
    "control": ControlUnit,
    "float_unit": lambda config: FloatUnit(),
    "swap": Swap,
    # The parts of `crop_reader`.
    "fetch": Fetch,
    "planes": Planes,
    # The parts of `features`.
    "orientation": Orientation,
    "normalise": Normalise,
    "likelihood": Likelihood,
    "histograms": lambda config: Histograms(PLANES * config.colour_bits, config.patch_lanes),
    "projection": Projection,
    # The parts of `filter`.
    "fft": Transform,
    "correlate": Correlate,
    "peak": PeakFinder,
    "rival": RivalFinder,
    "shift": Recentre,
    "size": Moments,
    "similarity": Similarity,
    "blend": Blend,
    "template": Template,
    "train": Train,
    "box_filter": BoxFilter,
}
