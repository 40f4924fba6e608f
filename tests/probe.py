"""A small design with the core's two buses: it sums a buffer's 32-bit words."""

from pathlib import Path

import numpy as np

from bandtrack_boards.design import Design
from bandtrack_boards.fingerprint import fingerprint
from bandtrack_firmware.access import Registers
from bandtrack_firmware.register_map import Access, Field, Register, RegisterMap, Table

IDENTITY = 0x50524F42
REGISTERS = RegisterMap(
    "probe",
    (
        Register("identity", Access.READ, "PROB in ASCII"),
        Register(
            "command", Access.PULSE, "Commands", (Field("start", "Sum"), Field("stop", "Abort"))
        ),
        Register(
            "status",
            Access.READ,
            "State",
            (
                Field("done", "The sum is ready"),
                Field("idle", "No read is under way"),
                Field("out_of_range", "A read was refused"),
                Field("bus_error", "A read failed"),
            ),
        ),
        Register("base", Access.WRITE, "The buffer's first byte"),
        Register("limit", Access.WRITE, "The byte after its last"),
        Register(
            "job",
            Access.WRITE,
            "What to sum",
            (Field("beats", "How many beats", 16), Field("bias", "Where the sum starts", 12, True)),
        ),
        Register("total", Access.READ, "The sum", signed=True),
        Register("cycles", Access.READ, "Clocks from start to done", width=24),
        Register("spare", Access.WRITE, "Unused", width=9, signed=True),
        Register("weight", Access.READ, "The last weight written", width=12, signed=True),
    ),
    (Table("weights", "Signed entries", 24, 12, signed=True), Table("levels", "Unused", 256, 8)),
)


def probe_design(bus_bits):
    def core():
        from tests.probe_core import Probe

        return Probe(bus_bits)

    def blocks():
        from bandtrack_hw.axi import Reader, RegisterFile

        return {"reader": lambda: Reader(bus_bits), "registers": lambda: RegisterFile(REGISTERS)}

    sources = "".join(path.read_text() for path in sorted(Path(__file__).parent.glob("probe*.py")))
    return Design(fingerprint(f"{bus_bits}{sources}"), REGISTERS, core, blocks)


def start_sum(bus, buffer, bus_bits, bias=0):
    registers = Registers(bus, REGISTERS)
    registers["base"], registers["limit"] = buffer.address, buffer.address + buffer.array.size
    registers.write("job", beats=buffer.array.size * 8 // bus_bits, bias=bias)
    registers.write("command", start=1)
    return registers


def fill(buffer, seed=0):
    """Write random words, without flushing, and return their sum as the probe gives it."""
    words = buffer.array.view("<i4")
    words[:] = np.random.default_rng(seed).integers(-(2**16), 2**16, words.size)
    return int(words.sum())
