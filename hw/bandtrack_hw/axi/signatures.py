"""The AXI signals, as the master sees them. A slave's port is `In(...)` of the same."""

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack_firmware.register_map import ADDRESS_BITS, WORD_BITS, WORD_BYTES

MEMORY_ADDRESS_BITS = 32
OKAY = 0b00
SLAVE_ERROR = 0b10


def lite_signature() -> wiring.Signature:
    return wiring.Signature(
        {
            "awaddr": Out(ADDRESS_BITS),
            "awvalid": Out(1),
            "awready": In(1),
            "wdata": Out(WORD_BITS),
            "wstrb": Out(WORD_BYTES),
            "wvalid": Out(1),
            "wready": In(1),
            "bresp": In(2),
            "bvalid": In(1),
            "bready": Out(1),
            "araddr": Out(ADDRESS_BITS),
            "arvalid": Out(1),
            "arready": In(1),
            "rdata": In(WORD_BITS),
            "rresp": In(2),
            "rvalid": In(1),
            "rready": Out(1),
        }
    )


def read_signature(bus_bits: int) -> wiring.Signature:
    return wiring.Signature(
        {
            "arid": Out(1),
            "araddr": Out(MEMORY_ADDRESS_BITS),
            "arlen": Out(8),
            "arsize": Out(3),
            "arburst": Out(2),
            "arcache": Out(4),
            "arprot": Out(3),
            "arvalid": Out(1),
            "arready": In(1),
            "rid": In(1),
            "rdata": In(bus_bits),
            "rresp": In(2),
            "rlast": In(1),
            "rvalid": In(1),
            "rready": Out(1),
        }
    )
