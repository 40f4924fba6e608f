"""Gives a graph's operations their clocks and registers, for a processor with no interlock."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from bandtrack.dataflow.graph import Graph, Node, Op
from bandtrack_hw.control.float_unit import LATENCIES
from bandtrack_hw.lib.pipeline import READ_LATENCY

REGISTERS = 512  # the output ports have the addresses after these
_CONSTANTS = 112  # the last so many registers
_WRITE_LATENCY = 2


@dataclass(eq=False)
class Instruction:
    """`op` starts in this clock. `destination` is for the earlier one that is due in it.

    INPUT reads the port `operands[0]`, and CONSTANT does nothing.
    """

    op: Op = Op.CONSTANT
    operands: tuple[int, ...] = ()
    destination: int | None = None


@dataclass(eq=False)
class _Task:
    op: Op
    operands: tuple[Node, ...]
    node: Node | None = None  # that it computes
    address: int | None = None  # or that it moves its operand to
    urgency: int = 0  # clocks from its start to the routine's end, at least

    @property
    def due(self) -> int:
        """Clocks to the instruction that has its destination."""
        return READ_LATENCY + LATENCIES.get(self.op, 0)


@dataclass(eq=False)
class Assembler:
    """Adds routines to one `program`. `places` has the address of each named register and output.

    `constants` fill the registers from the top down, and the temporaries lie below them.
    """

    places: Mapping[str, int]
    inputs: Mapping[str, int]
    constants: dict[float, int] = field(default_factory=dict)
    program: list[Instruction] = field(default_factory=list)

    def add(self, graph: Graph, outputs: Mapping[str, Node | float]) -> range:
        """The addresses of a routine that writes `outputs`, from the registers as it finds them."""
        moves = [
            _Task(Op.SELECT, (node,) * 3, address=self.places[name])
            for name, node in zip(outputs, map(graph.number, outputs.values()), strict=True)
            if node.value != name
        ]
        held: dict[Node, int] = {}
        tasks = []
        for node in graph.needed(move.operands[0] for move in moves):
            if node.op is Op.CONSTANT:
                spare = REGISTERS - 1 - len(self.constants)
                held[node] = self.constants.setdefault(node.value, spare)
            elif node.op is Op.INPUT and node.value not in self.inputs:
                held[node] = self.places[node.value]
            else:
                tasks.append(_Task(node.op, node.operands, node))
        first = len(self.program)
        self.program += self._schedule(_most_urgent_first(tasks + moves), held)
        return range(first, len(self.program))

    def _schedule(self, tasks: list[_Task], held: dict[Node, int]) -> list[Instruction]:
        """In each clock, start the most urgent task whose operands and write port are ready."""
        readers = Counter(operand for task in tasks for operand in task.operands)
        owners = {address: node for node, address in held.items()}
        ready = dict.fromkeys(held, 0)
        lowest = max(address for address in self.places.values() if address < REGISTERS) + 1
        free = list(range(lowest, REGISTERS - _CONSTANTS))
        if len(self.constants) > _CONSTANTS:
            raise ValueError(f"the control has over {_CONSTANTS} constants")
        started: dict[int, Instruction] = {}
        written: dict[int, int] = {}

        def may_start(task: _Task, clock: int) -> bool:
            if task.address in owners and readers[owners[task.address]]:
                return False  # the register's old value is still wanted
            arrived = all(ready.get(operand, clock + 1) <= clock for operand in task.operands)
            return arrived and clock + task.due not in written and bool(free or task.node is None)

        clock = 0
        while tasks:
            if clock > max(written, default=0) + _WRITE_LATENCY:
                raise ValueError("the control needs more registers, or exchanges two of them")
            if task := next((task for task in tasks if may_start(task, clock)), None):
                tasks.remove(task)
                operands = tuple(held[operand] for operand in task.operands)
                readers.subtract(task.operands)
                spent = {held[n] for n in task.operands if not readers[n]}
                free += sorted(spent - owners.keys())
                if task.node is not None:
                    task.address = held[task.node] = free.pop()
                    ready[task.node] = clock + task.due + _WRITE_LATENCY
                    operands = operands or (self.inputs[task.node.value],)
                assert task.address is not None
                started[clock] = Instruction(task.op, operands)
                written[clock + task.due] = task.address
            clock += 1
        routine = [started.get(clock, Instruction()) for clock in range(max(written) + 1)]
        for clock, address in written.items():
            routine[clock].destination = address
        return routine


def _most_urgent_first(tasks: list[_Task]) -> list[_Task]:
    """`tasks` come after those that they depend on."""
    wanted: dict[Node | None, int] = {}
    for task in reversed(tasks):
        task.urgency = wanted.get(task.node, 0) + task.due + _WRITE_LATENCY
        for operand in task.operands:
            wanted[operand] = max(wanted.get(operand, 0), task.urgency)
    return sorted(tasks, key=lambda task: -task.urgency)
