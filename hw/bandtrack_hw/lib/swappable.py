"""Memories that hold what a track has learnt, which is exchanged for another track's."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.program import Format
from bandtrack_hw.lib.pipeline import READ_LATENCY, Pipeline, Timed
from bandtrack_hw.lib.tables import TableSignature


class SwapSignature(TableSignature):
    """A table's write port, and a read port. Use them only while the block leaves the memory alone.

    With `reading` high, the word at `read_addr` is on `read_data` `latency` clocks later.
    """

    latency = READ_LATENCY + 1  # which leaves a clock to choose among the banks of a memory

    def __init__(self, bits: int, depth: int) -> None:
        reads = {"reading": Out(1), "read_addr": Out(range(depth)), "read_data": In(bits)}
        super().__init__(Format(bits, 0), depth, **reads)


class Swappable:
    """The memory behind a block's `In(SwapSignature(...))` member.

    The block uses it as a `Memory` with one port of each kind.
    """

    def __init__(self, m: Module, swap: wiring.PureInterface) -> None:
        self.depth, name = swap.signature.depth, swap.addr.name.removesuffix("__addr")
        memory = m.submodules[name] = Memory(shape=len(swap.data), depth=self.depth, init=[])
        write, read = memory.write_port(), memory.read_port()
        self._write = own_write = wiring.PureInterface(write.signature, path=(name, "write"))
        self._read = own_read = wiring.PureInterface(read.signature, path=(name, "read"))
        old = Signal.like(read.data)
        m.d.sync += old.eq(read.data)
        m.d.comb += [
            write.addr.eq(Mux(swap.en, swap.addr, own_write.addr)),
            write.data.eq(Mux(swap.en, swap.data, own_write.data)),
            write.en.eq(swap.en | own_write.en),
            read.addr.eq(Mux(swap.reading, swap.read_addr, own_read.addr)),
            own_read.data.eq(read.data),
            swap.read_data.eq(Pipeline(m).at(Timed(old, READ_LATENCY), SwapSignature.latency)),
        ]

    def write_port(self) -> wiring.PureInterface:
        return self._write

    def read_port(self) -> wiring.PureInterface:
        return self._read
