"""A small design with the core's two buses: it sums a buffer's 32-bit words."""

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
