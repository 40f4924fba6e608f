"""The way to the workspace, which the scheduler's parts take turns to use."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack_hw.axi.bursts import REQUEST
from bandtrack_hw.lib.datapath import Flow, merge


def traffic_signature(bus_bits: int) -> wiring.Signature:
    """A `Reader` and a `Writer`, as their user sees them. Each can always take one request."""
    return wiring.Signature(
        {
            "read": Out(Flow(REQUEST)),
            "loaded": In(stream.Signature(bus_bits)),
            "write": Out(Flow(REQUEST)),
            "stored": Out(Flow(bus_bits)),
            "room": In(1),
        }
    )


def share(m: Module, users: Sequence[Any], shared: Any) -> None:
    """Join the ports of `users`, of whom one is at work at a time, to the one `shared`."""
    for name in ("read", "write", "stored"):
        flows = [getattr(user, name) for user in users]
        valid, payload = merge(m, *((flow.valid, flow.payload) for flow in flows))
        m.d.comb += [
            getattr(shared, name).valid.eq(valid),
            getattr(shared, name).payload.eq(payload),
        ]
    m.d.comb += shared.loaded.ready.eq(Cat(user.loaded.ready for user in users).any())
    for user in users:
        m.d.comb += [
            user.loaded.valid.eq(shared.loaded.valid),
            user.loaded.payload.eq(shared.loaded.payload),
            user.room.eq(shared.room),
        ]
