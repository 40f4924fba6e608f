"""The AXI signals, as the master sees them. A slave's port is `In(...)` of the same."""

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack_firmware.register_map import ADDRESS_BITS, WORD_BITS, WORD_BYTES
from bandtrack_firmware.registers import VIDEO_BYTES

MEMORY_ADDRESS_BITS = 32
OKAY = 0b00
SLAVE_ERROR = 0b10
INCREMENTING = 0b01
NORMAL_UNCACHED = 0b0011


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
            **_address_channel("ar"),
            "rid": In(1),
            "rdata": In(bus_bits),
            "rresp": In(2),
            "rlast": In(1),
            "rvalid": In(1),
            "rready": Out(1),
        }
    )


def write_signature(bus_bits: int) -> wiring.Signature:
    return wiring.Signature(
        {
            **_address_channel("aw"),
            "wdata": Out(bus_bits),
            "wstrb": Out(bus_bits // 8),
            "wlast": Out(1),
            "wvalid": Out(1),
            "wready": In(1),
            "bid": In(1),
            "bresp": In(2),
            "bvalid": In(1),
            "bready": Out(1),
        }
    )


def read_write_signature(bus_bits: int) -> wiring.Signature:
    return wiring.Signature(
        {**read_signature(bus_bits).members, **write_signature(bus_bits).members}
    )


def video_signature() -> wiring.Signature:
    """AXI4-Stream video: `tuser` marks a frame's first beat, and `tlast` a line's last."""
    flags = {name: Out(1) for name in ("tuser", "tlast", "tvalid")}
    return wiring.Signature({"tdata": Out(8 * VIDEO_BYTES), **flags, "tready": In(1)})


def _address_channel(prefix: str) -> dict[str, wiring.Member]:
    widths = {"id": 1, "addr": MEMORY_ADDRESS_BITS, "len": 8, "size": 3, "burst": 2}
    widths |= {"cache": 4, "prot": 3, "valid": 1}
    return {**{prefix + name: Out(bits) for name, bits in widths.items()}, f"{prefix}ready": In(1)}
