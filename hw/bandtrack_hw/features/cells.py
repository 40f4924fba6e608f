"""What the feature stages share. None of them stalls: the patch's pace bounds them all."""

from amaranth import Module, Signal, Value
from amaranth.lib import data
from amaranth.lib.memory import Memory

from bandtrack.pipeline.layout import LEVELS, PLANES, patch_side
from bandtrack_hw.lib.datapath import counter
from bandtrack_hw.lib.pipeline import Pipeline, Timed

PIXEL = data.ArrayLayout(range(LEVELS), PLANES)
QUEUE_LATENCY = 3


def raster(m: Module, advance: Value, grid: int) -> tuple[Signal, Signal]:
    """The row and column of a patch's pixel. Both are back at zero after the last one."""
    side = patch_side(grid)
    column = counter(m, advance, side)
    at_end = Signal()
    with m.If(advance):
        m.d.sync += at_end.eq(column == side - 2)
    return counter(m, advance & at_end, side), column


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
