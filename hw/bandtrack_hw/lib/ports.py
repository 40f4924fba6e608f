"""Ports for the words that `bandtrack.fixed.program` declares, which are wired by their names."""

from collections.abc import Iterable, Mapping
from typing import Any

from amaranth import Module
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.memories import learnt_memories
from bandtrack.fixed.program import COEFFICIENT_WORDS, CONTROL_WORDS, MAPS, READING_WORDS, SHIFT
from bandtrack_hw.lib.swappable import SwapSignature
from bandtrack_hw.lib.tables import TableSignature, shape

SETTINGS = {**COEFFICIENT_WORDS, **CONTROL_WORDS}
# The target's shift, as the filter hands it to the features.
MOVE = data.StructLayout({"y": shape(SHIFT), "x": shape(SHIFT)})


def ports(config: CoreConfig, *names: str) -> dict[str, wiring.Member]:
    """A block's members for these coefficients, control words, maps, readings and memories."""
    learnt = learnt_memories(config)

    def port(name: str) -> wiring.Member:
        if name in learnt:
            return In(SwapSignature(*learnt[name]))
        if name in MAPS:
            return In(TableSignature(MAPS[name], config.grid**2))
        if name in READING_WORDS:
            return Out(shape(READING_WORDS[name].form))
        return In(shape(SETTINGS[name].form))

    return {name: port(name) for name in names}


def host_ports(block: wiring.Component, also: Iterable[str] = ()) -> dict[str, wiring.Member]:
    """The members that the host sets or reads (declared words, and tables), and `also` those."""
    names = {In: {*SETTINGS, *also}, Out: {*READING_WORDS, *also}}
    return {
        name: member
        for name, member in block.signature.members.items()
        if name in names[member.flow] or _is_table(getattr(block, name))
    }


def table_ports(block: wiring.Component) -> dict[str, wiring.Member]:
    """Its tables and learnt memories."""
    members = block.signature.members
    return {name: member for name, member in members.items() if _is_table(getattr(block, name))}


def owners(name: str, blocks: Iterable[wiring.Component]) -> list[Any]:
    """Each port of this name. There must be one, or a register would silently do nothing."""
    found = [getattr(block, name) for block in blocks if name in block.signature.members]
    if not found:
        raise LookupError(f"{name} is declared, but no block has a port of that name")
    return found


def forward(m: Module, outer: Any, inner: Any, members: Mapping[str, wiring.Member]) -> None:
    """Join the `members` that a block shares with one inside it."""
    for name, member in members.items():
        outside, inside = getattr(outer, name), getattr(inner, name)
        if member.is_signature:
            wiring.connect(m, wiring.flipped(outside), inside)
        else:
            m.d.comb += inside.eq(outside) if member.flow == In else outside.eq(inside)


def _is_table(port: Any) -> bool:
    return isinstance(getattr(port, "signature", None), TableSignature)
