"""The processor that runs the control's routines."""

from typing import Any

import numpy as np
from amaranth import Array, Cat, Const, Module, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from bandtrack.dataflow.graph import Op
from bandtrack.dataflow.single import single
from bandtrack.fixed.config import CoreConfig
from bandtrack_firmware.register_map import WORD_BITS
from bandtrack_hw.control.float_unit import FRACTION_BITS, FloatUnit
from bandtrack_hw.control.microcode import REGISTERS, Instruction
from bandtrack_hw.control.routines import CARRIER, INPUTS, OUTPUTS, Bits, Routine, compiled
from bandtrack_hw.lib.datapath import Flow, merge
from bandtrack_hw.lib.pipeline import READ_LATENCY, Pipeline, Timed, delay
from bandtrack_hw.lib.resting import resting

ADDRESS = range(2 * REGISTERS)
WRITE = data.StructLayout({"address": ADDRESS, "word": WORD_BITS})
_INSTRUCTION = data.StructLayout(
    {
        "op": Op,
        "operands": data.ArrayLayout(range(REGISTERS), 3),
        "destination": ADDRESS,
        "last": 1,
    }
)
_INPUT_GROUP_BITS = 3  # ports to one stage of the input's multiplexer
_BANK_BITS = 10
_DRAINING = 3  # clocks from the last instruction's read until its output has changed


class ControlUnit(wiring.Component):
    """Runs one `routine` of `routines` after a pulse on `start`, and then pulses `done`.

    A routine has no branch, so it always takes `cycles(routine)`. It reads `inputs`, which are
    steady meanwhile, and each of `outputs` holds until it is written again.

    Between routines, `write` sets a register or an output, and `word` is the register that
    `address` named `read_latency` clocks before.
    """

    read_latency = 1 + READ_LATENCY

    def __init__(self, config: CoreConfig) -> None:
        self._firmware = compiled(config)
        super().__init__(
            {
                "routine": In(Routine),
                "start": In(1),
                "done": Out(1),
                "inputs": In(INPUTS),
                "outputs": Out(OUTPUTS),
                "write": In(Flow(WRITE)),
                "address": In(range(REGISTERS)),
                "word": Out(WORD_BITS),
            }
        )

    def cycles(self, routine: Routine) -> int:
        return len(self._firmware.routines[routine]) + READ_LATENCY + 1 + _DRAINING

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p, constants = Pipeline(m), self._firmware.assembler.constants
        running, instruction = self._fetch(m, p)
        initial = dict(zip(constants.values(), map(float_bits, constants), strict=True))
        m.submodules.registers = registers = Memory(
            shape=WORD_BITS, depth=REGISTERS, init=[initial.get(n, 0) for n in range(REGISTERS)]
        )

        resting(m, delay(m, ~running)).submodules.float_unit = unit = FloatUnit()
        a, b, c = (p.read(registers, Timed(address)).value for address in instruction.operands)
        reads = running & (instruction.op == Op.INPUT)
        m.d.comb += [
            unit.i.valid.eq(p.at(Timed(running), READ_LATENCY, flag=True)),
            unit.i.payload.eq(Cat(p.at(Timed(instruction.op), READ_LATENCY), a, b, c)),
            self.word.eq(a),
        ]
        read = self._input(p, instruction.operands[0])
        valid, payload = merge(
            m,
            (unit.o.valid, Cat(instruction.destination, unit.o.payload)),
            (p.at(Timed(reads), READ_LATENCY, flag=True), Cat(instruction.destination, read)),
            (self.write.valid, self.write.payload),
        )
        written, port = WRITE(payload), registers.write_port()
        m.d.comb += [
            port.en.eq(valid & (written.address < REGISTERS)),
            port.addr.eq(written.address),
            port.data.eq(written.word),
        ]
        word = p.at(Timed(written.word), 1)
        for address, bits in enumerate(self._firmware.outputs, REGISTERS):
            chosen = p.at(Timed(valid & (written.address == address)), 1, flag=True)
            with m.If(chosen):
                m.d.sync += _part(self.outputs, bits).eq(_unloaded(word) if bits.carried else word)
        return m

    def _fetch(self, m: Module, p: Pipeline) -> tuple[Value, data.View]:
        """Whether a routine is running, and its instruction. Otherwise that only has `address`."""
        program, routines = self._firmware.assembler.program, self._firmware.routines.values()
        ends = {routine[-1] for routine in routines}
        words = [_encoded(each, place in ends) for place, each in enumerate(program)]
        counter, running = Signal(range(len(words)), reset_less=True), Signal()
        with m.If(self.start):
            m.d.sync += counter.eq(Array(routine[0] for routine in routines)[self.routine])
        with m.Elif(counter != len(words) - 1):
            m.d.sync += counter.eq(counter + 1)

        fetched = _read_program(m, p, words, counter)
        instruction, ends_now = Signal(_INSTRUCTION, reset_less=True), Signal()
        begins = p.at(Timed(self.start), 1 + READ_LATENCY, flag=True)
        m.d.comb += ends_now.eq(running & instruction.last)
        m.d.sync += [instruction.eq(fetched), running.eq(begins | running & ~ends_now)]
        with m.If(~begins & ~running):
            m.d.sync += instruction.operands[0].eq(self.address)
        m.d.comb += self.done.eq(p.at(Timed(ends_now), _DRAINING, flag=True))
        return running, instruction

    def _input(self, p: Pipeline, port: Value) -> Value:
        words = [
            _carried(_part(self.inputs, bits)) if bits.carried else _part(self.inputs, bits)
            for bits in self._firmware.inputs
        ]
        size, low, high = 1 << _INPUT_GROUP_BITS, port[:_INPUT_GROUP_BITS], port[_INPUT_GROUP_BITS:]
        groups = [
            p.step(_chosen, Timed(low), *map(Timed, words[first : first + size]))
            for first in range(0, len(words), size)
        ]
        high = Timed(high[: (len(groups) - 1).bit_length()])
        return p.step(_chosen, high, *groups).value


def _read_program(m: Module, p: Pipeline, words: list[int], address: Value) -> Value:
    """In banks that each fit a block RAM's depth, since no logic fits after its read."""
    size, banks = 1 << _BANK_BITS, list[Timed]()
    for first in range(0, len(words), size):
        part = words[first : first + size]
        m.submodules[f"program_{len(banks)}"] = bank = Memory(
            shape=_INSTRUCTION.size, depth=1 << len(part[1:]).bit_length(), init=part
        )
        banks.append(p.read(bank, Timed(address)))
    return p.wire(_chosen, Timed(address[_BANK_BITS:]), *banks).value


def _chosen(index: Value, *words: Value) -> Value:
    return Value.cast(Array(words)[index])


def float_bits(value: float) -> int:
    return int(np.float32(single(value)).view(np.uint32))


def _encoded(instruction: Instruction, last: bool) -> int:
    fields = {"op": instruction.op, "destination": instruction.destination or 0, "last": last}
    return int(_INSTRUCTION.const({**fields, "operands": instruction.operands}).as_bits())


def _part(record: data.View, bits: Bits) -> Value:
    part = record.as_value()[bits.offset :][: bits.shape.width]
    return part.as_signed() if bits.shape.signed else part


def _carried(number: Value) -> Value:
    """The float of CARRIER + `number`."""
    low = (number | Const(0, signed(FRACTION_BITS)))[:FRACTION_BITS]
    return Cat(low[:-1], ~low[-1], Const(float_bits(CARRIER), WORD_BITS)[FRACTION_BITS:])


def _unloaded(word: Value) -> Value:
    """The inverse of `_carried`."""
    return Cat(word[: FRACTION_BITS - 1], ~word[FRACTION_BITS - 1]).as_signed()
