"""What the feature stages share. None of them stalls: the patch's pace bounds them all."""

from amaranth import Module, Signal, Value
from amaranth.lib import data
from amaranth.lib.memory import Memory

from bandtrack.fixed.config import CoreConfig
from bandtrack.pipeline.layout import CELL, LEVELS, PLANES, patch_side
from bandtrack_hw.lib.datapath import counter
from bandtrack_hw.lib.pipeline import Pipeline, Timed

PIXEL = data.ArrayLayout(range(LEVELS), PLANES)
QUEUE_LATENCY = 3


def pixels(config: CoreConfig) -> data.ArrayLayout:
    """The neighbours along a row of the patch that travel together, from the left."""
    return data.ArrayLayout(PIXEL, config.patch_lanes)


def row_words(config: CoreConfig) -> int:
    """The words of `pixels` in a row of the patch."""
    return patch_side(config.grid) // config.patch_lanes


def cell_clocks(config: CoreConfig) -> int:
    """The fewest clocks in which a cell's pixels can come."""
    return CELL**2 // config.patch_lanes


def raster(m: Module, advance: Value, config: CoreConfig) -> tuple[Signal, Signal]:
    """The row of a patch's word, and its place in that. Both are zero again after the last."""
    side = row_words(config)
    column = counter(m, advance, side)
    at_end = Signal()
    with m.If(advance):
        m.d.sync += at_end.eq(column == side - 2)
    return counter(m, advance & at_end, patch_side(config.grid)), column


def store(m: Module, depth: int, write: Value, address: Value, word: Value) -> Memory:
    """A memory that takes `word` at `address` on each clock with `write` high."""
    memory = Memory(shape=word.shape(), depth=depth, init=[])
    m.submodules += memory
    port = memory.write_port()
    m.d.comb += [port.en.eq(write), port.addr.eq(address), port.data.eq(word)]
    return memory


def queue(m: Module, depth: int, push: Value, word: Value, pop: Value) -> Value:
    """The oldest word not yet popped, QUEUE_LATENCY clocks after a push or a pop."""
    memory = store(m, depth, push, counter(m, push, depth), word)
    return Pipeline(m).read(memory, Timed(counter(m, pop, depth))).value
