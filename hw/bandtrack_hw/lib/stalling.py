"""Parts for stream blocks whose whole pipeline holds still while its output is refused."""

from amaranth import EnableInserter, Module, Value
from amaranth.lib import stream, wiring

from bandtrack_hw.lib.skid import Skid


def stalling(m: Module, advance: Value) -> Module:
    """A part of `m` whose registers and memories act only in clocks with `advance` high."""
    inner = Module()
    m.submodules += EnableInserter(advance)(inner)
    return inner


def outlet(m: Module, port: stream.Interface) -> stream.Interface:
    """A stream that feeds the block's output `port`, and whose `ready` is a register."""
    skid = Skid(port.payload.shape())
    m.submodules += skid
    wiring.connect(m, skid.o, wiring.flipped(port))
    return skid.i
