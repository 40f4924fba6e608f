"""Facts about a block's inner state, which a proof by induction needs. Other builds lack them."""

from typing import Any

from amaranth import Assert, Module, Value

PROVING = "formal"  # the platform, as Amaranth's own library names it


def implies(premise: Value, conclusion: Value) -> Value:
    return ~premise.any() | conclusion.any()


def invariant(m: Module, platform: Any, *facts: Value) -> None:
    """Each fact is proved along with the ports' rules, never assumed."""
    if platform == PROVING:
        m.d.comb += [Assert(fact) for fact in facts]
