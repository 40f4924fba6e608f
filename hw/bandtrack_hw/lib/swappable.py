"""Memories that hold what a track has learnt, which is exchanged for another track's."""

from typing import Any, NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import Format
from bandtrack_hw.lib.lanes import locate, map_words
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


class Access(NamedTuple):
    """A use of one port of a memory, on the clocks with `en` high."""

    en: Value
    addr: Value
    data: Value | None = None


class Bank:
    """A memory whose two ports are its block's, except when a swap's `write` or `read` takes them.

    `word` is what was read, READ_LATENCY clocks after its address.
    """

    def __init__(self, m: Module, name: str, depth: int, write: Access, read: Access) -> None:
        bits = len(Value.cast(write.data))
        memory = m.submodules[name] = Memory(shape=bits, depth=depth, init=[])
        writing, reading = memory.write_port(), memory.read_port()
        self.write = wiring.PureInterface(writing.signature, path=(name, "write"))
        self.read = wiring.PureInterface(reading.signature, path=(name, "read"))
        old = Signal.like(reading.data)
        self.word = Timed(old, READ_LATENCY)
        m.d.sync += old.eq(reading.data)
        m.d.comb += [
            writing.addr.eq(Mux(write.en, write.addr, self.write.addr)),
            writing.data.eq(Mux(write.en, write.data, self.write.data)),
            writing.en.eq(write.en | self.write.en),
            reading.addr.eq(Mux(read.en, read.addr, self.read.addr)),
            self.read.data.eq(reading.data),
        ]


class Swappable:
    """The pairs x grid x grid words behind a block's `In(SwapSignature(...))` member.

    Each lane has a bank. The block uses them together, as a `Memory` with one port of each kind
    and with the words of all the lanes at each address.
    """

    def __init__(self, m: Module, swap: wiring.PureInterface, config: CoreConfig) -> None:
        self.depth, name = map_words(config), swap.addr.name.removesuffix("__addr")
        written, write_place = _locate(config, swap.addr)
        asked, read_place = _locate(config, swap.read_addr)
        read = Access(swap.reading, read_place)
        banks = []
        for lane in range(config.lanes):
            write = Access(swap.en & (written == lane), write_place, swap.data)
            banks.append(Bank(m, f"{name}_{lane}", self.depth, write, read))

        place, words = Signal(range(self.depth)), Signal(config.lanes * len(swap.data))
        self._write = Access(Signal(), Signal.like(place), words)
        self._read = Access(Signal(), place, Cat(bank.read.data for bank in banks))
        for lane, bank in enumerate(banks):
            m.d.comb += [
                bank.write.en.eq(self._write.en),
                bank.write.addr.eq(self._write.addr),
                bank.write.data.eq(words.word_select(lane, len(swap.data))),
                bank.read.addr.eq(place),
            ]

        def choose(lane: Value, word: Value, *others: Value) -> Value:
            for number, other in enumerate(others, 1):
                word = Mux(lane == number, other, word)
            return word

        chosen = Pipeline(m).step(choose, Timed(asked), *(bank.word for bank in banks))
        m.d.comb += swap.read_data.eq(chosen.value)

    def write_port(self) -> Any:
        return self._write

    def read_port(self) -> Any:
        return self._read


def _locate(config: CoreConfig, address: Value) -> tuple[Value, Value]:
    """The lane of a word of pairs x grid x grid, and its address in that lane's bank."""
    cell_bits = (config.grid**2).bit_length() - 1
    batch, lane = locate(config, address[cell_bits:])
    return lane, Cat(address[:cell_bits], batch)
