"""Tables that the host loads, kept inside the blocks that read them."""

from amaranth import Module, Shape
from amaranth.lib import wiring
from amaranth.lib.memory import Memory

from bandtrack.fixed.program import Format


def shape(form: Format) -> Shape:
    return Shape(form.width, form.signed)


class TableSignature(wiring.Signature):
    """A write port, seen from the writer: `data` goes to `addr` on each clock with `en` high."""

    def __init__(self, form: Format, depth: int, **more: wiring.Member) -> None:
        self.form, self.depth = form, depth
        super().__init__(
            {
                "addr": wiring.Out(range(depth)),
                "data": wiring.Out(shape(form)),
                "en": wiring.Out(1),
                **more,
            }
        )


def table(m: Module, port: wiring.PureInterface) -> Memory:
    """The memory behind a block's `In(TableSignature(...))` member."""
    memory = Memory(shape=port.data.shape(), depth=port.signature.depth, init=[])
    m.submodules += memory
    write = memory.write_port()
    m.d.comb += [write.addr.eq(port.addr), write.data.eq(port.data), write.en.eq(port.en)]
    return memory
