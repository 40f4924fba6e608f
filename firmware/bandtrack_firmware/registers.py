"""The core's registers and tables. Every build has the same map, sized for the largest."""

from collections.abc import Iterator, Mapping

from bandtrack.fixed import program
from bandtrack.fixed.program import Format, Word
from bandtrack.fixed.statistics import GAIN_BITS, MAX_SIDE
from bandtrack.pipeline.layout import PLANES
from bandtrack_firmware.register_map import WORD_BITS, Access, Field, Register, RegisterMap, Table
from bandtrack_firmware.workspace import LAYOUT_DIGEST, PROJECTION_PITCH, QUEUE_ENTRIES

# "BTK" in ASCII, then the revision of this map.
IDENTITY = 0x42544B03
SIDE_BITS = MAX_SIDE.bit_length()
MOST_BANDS, MOST_CHANNELS, MOST_CELLS = 64, 16, 32 * 32
MOST_WORD_BITS = program.RESPONSE.width
TILE_BITS = MOST_BANDS.bit_length()
CYCLE_BITS = 27
# A beat of video has up to four 16-bit samples: 2048x1024 at 340 frames/s needs that at 200 MHz.
VIDEO_BYTES, VIDEO_SIDE_BITS = 8, 16
RING_FRAMES = 5  # being filled, on its way to memory, the newest, being tracked, and pinned
RING_ALIGNMENT = 256  # the longest burst
# The fields of `band_sums.Sums` that need a second word.
LONG_SUMS = ("target_steps", "background_steps", "border_steps", "n_log_n")


def location(name: str, word: Word) -> tuple[str, str]:
    """A declared word's register and field. A plain number has one name for both."""
    register, _, field = (word.register or f"{name}.{name}").partition(".")
    return register, field


def by_register(words: Mapping[str, Word]) -> dict[str, dict[str, str]]:
    """Each register that holds some of `words`: its fields in order, with their words' names."""
    registers: dict[str, dict[str, str]] = {}
    for name, word in words.items():
        register, field = location(name, word)
        registers.setdefault(register, {})[field] = name
    return registers


def _declared(words: Mapping[str, Word], access: Access) -> Iterator[Register]:
    for register, names in by_register(words).items():
        held = {field: words[name] for field, name in names.items()}
        if list(held) == [register]:
            yield _number(register, _word_doc(held[register]), held[register].form, access)
        else:
            fields = (_field(field, _word_doc(word), word.form) for field, word in held.items())
            yield Register(register, access, ", ".join(names.values()), tuple(fields))


def _word_doc(word: Word) -> str:
    least = "" if word.least is None else f"; at least {word.least}"
    return word.doc + (", transposed" if word.transposed else "") + least


def _doc(text: str, form: Format) -> str:
    return f"{text}; {form.fraction} fraction bits" if form.fraction else text


def _field(name: str, doc: str, form: Format) -> Field:
    return Field(name, _doc(doc, form), form.width, form.signed)


def _number(name: str, doc: str, form: Format, access: Access = Access.WRITE) -> Register:
    return Register(name, access, _doc(doc, form), width=form.width, signed=form.signed)


def _setting(name: str, doc: str, *fields: Field) -> Register:
    return Register(name, Access.WRITE, doc, fields)


def _table(name: str, doc: str, depth: int, form: Format) -> Table:
    return Table(name, _doc(doc, form), depth, form.width, form.signed)


_CORE = (
    Register("identity", Access.READ, f"0x{IDENTITY:08X}"),
    Register("digest", Access.READ, "`CoreConfig.digest` of this build"),
    Register(
        "command",
        Access.PULSE,
        "Starts and stops the core",
        (
            Field("step", "Learn as `rates` says, then search the crop. Ignored unless idle"),
            Field("measure", "Take the statistics of a one-band crop. Ignored unless idle"),
            Field("reset", "Stop, and clear the faults. Settings and tables are kept"),
            Field(
                "track", "Run the host's job in the workspace. Ignored while a command is under way"
            ),
            Field("capture", "Take frames from the video input and track them, until a reset"),
            Field("pin", "Keep the camera's newest frame as it is, until the next `pin`"),
        ),
    ),
    Register(
        "status",
        Access.READ,
        "The state of the last command",
        (
            Field("done", "The results are ready"),
            Field("idle", "No command or reset is under way"),
            Field("saturated", "The last step clamped a word"),
            Field("out_of_range", "An access outside its buffer was refused. Set until reset"),
            Field("bus_error", "The memory answered with an error. Set until reset"),
            Field("cycles", "Clocks from the command to `done`; stops at its greatest", CYCLE_BITS),
        ),
    ),
)

_CROP = (
    _setting("base", "The buffer's first byte"),
    _setting("limit", "The byte after its last. Only whole beats between the two are read"),
    _setting("address", "The crop's first sample"),
    _setting(
        "size",
        "The crop's size",
        Field("rows", "Rows of the crop", SIDE_BITS),
        Field("columns", "Columns of the crop", SIDE_BITS),
    ),
    _setting(
        "tile",
        "A pixel's samples",
        Field("lines", "Lines in a pixel's tile", TILE_BITS),
        Field("samples", "Adjacent samples in a line", TILE_BITS),
        Field("wide", "Samples have 16 bits, low byte first, and not 8"),
    ),
    *(
        Register(f"{name}_stride", Access.WRITE, f"Bytes from one {name} to the next", signed=True)
        for name in ("row", "line", "column")
    ),
)

_CONTROL = (
    _number("row_phase", "Where the patch's first row lies on the crop", program.PHASE),
    _number("column_phase", "Where its first column lies", program.PHASE),
    _setting(
        "steps",
        "The spacing of the patch",
        _field("rows", "Crop rows to a patch row", program.STEP),
        _field("columns", "Crop columns to a patch column", program.STEP),
    ),
    _setting(
        "gains",
        "Gains of the picked bands",
        *(_field(f"plane_{i}", f"Mantissa of plane {i}'s gain", program.GAIN) for i in range(2)),
    ),
    _setting(
        "exposure",
        "The last gain, and the light's ceiling",
        _field("plane_2", "Mantissa of plane 2's gain", program.GAIN),
        _field("ceiling", "The most that a pixel adds to `light`", program.SAMPLE),
    ),
    _setting(
        "exponents",
        "The gains' fraction bits",
        *(
            _field(f"plane_{i}", f"Fraction bits of plane {i}'s gain", program.EXPONENT)
            for i in range(PLANES)
        ),
    ),
    *_declared(program.CONTROL_WORDS, Access.WRITE),
)

_COEFFICIENTS = (
    _setting(
        "picks",
        "The picked bands",
        *(Field(f"plane_{i}", f"The band of plane {i}", TILE_BITS - 1) for i in range(2)),
    ),
    *(_number(f"bias_{i}", f"Added to plane {i}", program.BIAS) for i in range(PLANES)),
    *_declared(program.COEFFICIENT_WORDS, Access.WRITE),
)

_READINGS = tuple(_declared(program.READING_WORDS, Access.READ))

_STATISTICS = (
    _number("level_gain", "Statistics: levels to a count", Format(GAIN_BITS, 16)),
    _setting(
        "region_start",
        "The target's first pixel",
        Field("left", "Statistics: the target's first column", SIDE_BITS),
        Field("top", "Its first row", SIDE_BITS),
    ),
    _setting(
        "region_stop",
        "The target's end",
        Field("right", "The column after its last", SIDE_BITS),
        Field("bottom", "The row after its last", SIDE_BITS),
    ),
    Register("target_levels", Access.READ, "Sum of the target's levels"),
    Register("background_levels", Access.READ, "Sum of the other levels"),
    *(
        Register(f"{name}_{half}", Access.READ, f"`Sums.{name}`, {half} {WORD_BITS} bits")
        for name in LONG_SUMS
        for half in ("low", "high")
    ),
)

_ENTRY_BITS = (QUEUE_ENTRIES - 1).bit_length()
_ALONE = (
    Register("layout", Access.READ, f"A digest of the workspace's layout: 0x{LAYOUT_DIGEST:08X}"),
    _setting("workspace", "The workspace's first byte, a multiple of 256"),
    _setting("workspace_limit", "The byte after its last"),
    Register(
        "queue",
        Access.READ,
        "The queue of results. `interrupt` is high while any of its four flags is",
        (
            Field("waiting", "`head` is not `taken`"),
            Field("out_of_range", "As in `status`"),
            Field("bus_error", "As in `status`"),
            Field("stalled", "The memory has stopped answering a job. Set until reset"),
            Field("head", "The entry after the last whole job's; 0 after a reset", _ENTRY_BITS),
        ),
    ),
    _number("taken", "The first entry that the host has yet to read", Format(_ENTRY_BITS, 0)),
)

_CAMERA = (
    _setting("ring", f"The first byte of the camera's ring, a multiple of {RING_ALIGNMENT}"),
    _setting("ring_limit", "The byte after its last"),
    _setting("ring_stride", f"Bytes from one of its {RING_FRAMES} frames to the next; likewise"),
    _setting(
        "video_size",
        "The size of the camera's frames",
        Field("beats", "Beats in a line. In the ring, a line is whole bus words", VIDEO_SIDE_BITS),
        Field("lines", "Lines in a frame", VIDEO_SIDE_BITS),
    ),
    _number("video_beat", "The low 2**this bytes of `tdata` hold samples", Format(2, 0)),
    Register(
        "camera",
        Access.READ,
        "The state of the video input",
        (
            Field("running", "It has had `capture`, and no reset since"),
            Field("fresh", "A whole frame has come since the last `pin`"),
            Field("pinned_place", "The pinned frame's place in the ring", RING_FRAMES.bit_length()),
        ),
    ),
    Register("pinned_frame", Access.READ, "The pinned frame's number; 0 if there was none"),
    Register("frames_seen", Access.READ, "Frames that have begun, which numbers them from 1"),
    Register("frames_dropped", Access.READ, "Whole frames that came too fast to be served"),
    Register("frames_spoilt", Access.READ, "Frames with a wrong line, or too few lines"),
)

REGISTERS = RegisterMap(
    "bandtrack",
    (*_CORE, *_CROP, *_CONTROL, *_COEFFICIENTS, *_READINGS, *_STATISTICS, *_ALONE, *_CAMERA),
    (
        _table(
            "emphasis", "Each channel pair's weight in size", MOST_CHANNELS // 2, program.EMPHASIS
        ),
        _table("mix", "Each band's weight in plane 2", MOST_BANDS, program.MIX),
        _table(
            "projection",
            f"A cue's weight, at {PROJECTION_PITCH} x channel + cue",
            MOST_CHANNELS * PROJECTION_PITCH,
            program.PROJECTION,
        ),
        *(
            _table(name, _word_doc(word), MOST_CELLS, word.form)
            for name, word in program.MAP_WORDS.items()
        ),
    ),
)
# A wait on this register may sleep until the interrupt.
INTERRUPT_OFFSET = REGISTERS.offsets["queue"]
