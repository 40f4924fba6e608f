"""The core's driver, and its sequence: check it, load it, start it, and collect its results."""

from __future__ import annotations

from contextlib import suppress
from time import perf_counter

import numpy as np
from numpy.typing import DTypeLike

from bandtrack.arrays import Array, Ints
from bandtrack.bands.sums import Region, Sums
from bandtrack.errors import BandtrackError, InputError
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.program import (
    COEFFICIENT_WORDS,
    CONTROL_WORDS,
    READING_WORDS,
    Coefficients,
    Control,
    Readings,
)
from bandtrack.fixed.statistics import MAX_SIDE
from bandtrack.frame import Frame
from bandtrack.pipeline.geometry import max_crop
from bandtrack_firmware.access import Registers
from bandtrack_firmware.bus import Bus
from bandtrack_firmware.frame_store import FrameStore
from bandtrack_firmware.register_map import WORD_BITS
from bandtrack_firmware.registers import (
    IDENTITY,
    LONG_SUMS,
    REGISTERS,
    by_register,
)
from bandtrack_firmware.slots import tables
from bandtrack_firmware.workspace import LAYOUT_DIGEST

# A command's deadline in clocks: several times all of a step's arithmetic, and for each sample
# the time of a read that nothing overlaps.
_FIXED_CYCLES = 200_000
_CYCLES_A_LINE = 64
_CYCLES_A_SAMPLE = 4
# A reset waits only for the reads that are already on the bus.
_RESET_CYCLES = 50_000
_FAULTS = {
    "bus_error": "the memory answered the core with a bus error",
    "out_of_range": "the core was asked to reach outside a buffer, and refused",
    "stalled": "the memory has stopped answering the core",
}
_COEFFICIENTS = by_register(COEFFICIENT_WORDS)
_CONTROL = by_register(CONTROL_WORDS)
_READINGS = by_register(READING_WORDS)


class CoreError(BandtrackError):
    """The core failed a command, and has been reset. Its model of the target is lost."""


class CoreDriver:
    """The core on `bus`, with the `load` and `step` of `CoreModel`.

    `cycles` are those of the last command, and `total_cycles` of all. `copy_seconds` is the time
    spent so far in copying and flushing pixels, and `wait_seconds` in waiting for the core.
    `resets` counts those that have been asked for. While the video input may be running,
    `camera_cycles` are those for which its job can hold up a command.
    """

    def __init__(self, bus: Bus, config: CoreConfig) -> None:
        self.config = config
        self.cycles = self.total_cycles = self.resets = self.camera_cycles = 0
        self.copy_seconds = self.wait_seconds = 0.0
        self.registers = registers = Registers(bus, REGISTERS)
        if (found := registers["identity"]) != IDENTITY:
            raise BandtrackError(
                f"the fabric does not hold this release's core (its identity is {found:#010x}, "
                f"not {IDENTITY:#010x}): run `bandtrack build`"
            )
        if (found := registers["digest"]) != config.digest:
            raise BandtrackError(
                f"the core was built for another configuration (its digest is {found:#010x}, "
                f"not {config.digest:#010x}): run `bandtrack build`"
            )
        if registers["layout"] != LAYOUT_DIGEST:
            raise BandtrackError(
                "the core was built for another control step: run `bandtrack build`"
            )
        self._tables: dict[str, Ints] = {}
        self._deadline: int | None = None  # of the command under way
        self._clean = self._closed = False
        self.prepare()
        self.store = FrameStore(bus, config)

    @property
    def accesses(self) -> int:
        """Register accesses so far, with each wait for the core as one."""
        return self.registers.accesses

    def frame_buffer(self, shape: tuple[int, ...], dtype: DTypeLike = np.uint16) -> Array:
        """An array that the core reads in place. It is the caller's to fill, until `close`."""
        self._check_open()
        return self.store.frame_buffer(shape, dtype)

    def has_room(self, tiles: Array) -> bool:
        """Whether the core can see a whole frame like this at once, as its jobs need."""
        self._check_open()
        return self.store.has_room(tiles)

    def load(self, coefficients: Coefficients) -> None:
        """Write the coefficients. Tables that the core already has are skipped."""
        self.prepare()
        given, update = coefficients, self.registers.update
        self.config.check_bands(len(given.mix))
        update("picks", *given.picks)
        for plane, bias in enumerate(given.biases):
            update(f"bias_{plane}", bias)
        self._write(given, _COEFFICIENTS)
        mix = np.pad(given.mix, (0, self.config.max_bands - len(given.mix)))
        for name, table in {**tables(given), "mix": mix}.items():
            if not np.array_equal(self._tables.pop(name, ()), table):
                self.registers.load(name, table.tolist())
            self._tables[name] = np.array(table)

    def step(self, crop: Frame, control: Control) -> Readings:
        self.start(crop, control)
        return self.finish()

    def start(self, crop: Frame, control: Control) -> None:
        """Begin a step. A crop in a frame buffer must stay as it is until `finish`."""
        _, lines, _, samples = crop.tiles.shape
        self.config.check_bands(lines * samples)
        self._point_at(crop.tiles, max_crop(self.config.grid))
        update, (first, second, third) = self.registers.update, control.gains
        update("row_phase", control.rows.phase)
        update("column_phase", control.columns.phase)
        update("steps", control.rows.step, control.columns.step)
        update("gains", first.mantissa, second.mantissa)
        update("exposure", third.mantissa, control.ceiling)
        update("exponents", first.exponent, second.exponent, third.exponent)
        self._write(control, _CONTROL)
        self.command("step", _deadline(crop.tiles))

    def finish(self) -> Readings:
        """Wait for the step that was started."""
        saturated = bool(self.wait("status", "done")["saturated"])
        words = {
            names[field]: value
            for register, names in _READINGS.items()
            for field, value in self.registers.read(register).items()
        }
        return Readings(**words, saturated=saturated)

    def band_sums(self, frame: Frame, band: int, gain: int, region: Region) -> Sums:
        """`fixed.statistics.band_sums` with `entropy_bits` of the mean, taken by the fabric."""
        if not self.config.statistics:
            raise InputError("this core has `statistics = 0`: use the default bands, or list them")
        tiles, registers = frame.band(band)[:, None, :, None], self.registers
        self._point_at(tiles, MAX_SIDE)
        registers.update("level_gain", gain)
        registers.update("region_start", region.left, region.top)
        registers.update("region_stop", region.right, region.bottom)
        self.command("measure", _deadline(tiles))
        self.wait("status", "done")
        return Sums(
            *(
                registers[f"{name}_low"] | registers[f"{name}_high"] << WORD_BITS
                if name in LONG_SUMS
                else registers[name]
                for name in Sums._fields
            )
        )

    def reset(self, even_if_idle: bool = False) -> None:
        """Abandon the command under way, if there is one."""
        if not self._closed and (self._deadline is not None or not self._clean or even_if_idle):
            self._deadline, self._clean = None, False
            self.resets += 1
            self.registers.write("command", reset=1)
            self._clean = bool(self.registers.wait("status", "idle", cycles=_RESET_CYCLES)["idle"])

    def close(self) -> None:
        """Stop the core, and free the buffers. The bus stays open."""
        if self._closed:
            return
        try:
            # A core that no longer answers has been reported already.
            with suppress(BandtrackError):
                self.reset(even_if_idle=self.camera_cycles > 0)
        finally:
            self._closed = True
            self.store.free()

    def _check_open(self) -> None:
        if self._closed:
            raise BandtrackError("the core's driver is closed")

    def prepare(self) -> None:
        """Make sure that the core is idle, since its settings must not change while it works."""
        self._check_open()
        if self._deadline is not None:
            raise BandtrackError("the core is still at work: collect its result first")
        self.reset()
        if not self._clean:
            raise CoreError("the memory still owes the core an answer: load the bitstream again")

    def _write(self, record: Coefficients | Control, registers: dict[str, dict[str, str]]) -> None:
        for register, names in registers.items():
            self.registers.update(register, *[getattr(record, name) for name in names.values()])

    def _point_at(self, tiles: Array, longest: int) -> None:
        self.prepare()
        rows, _, columns, _ = tiles.shape
        if not (0 < rows <= longest and 0 < columns <= longest):
            raise InputError(f"the core reads 1 to {longest} pixels a side, not {columns}x{rows}")
        began = perf_counter()
        base, limit, address, (row, line, column), tile = self.store.place(tiles)
        self.copy_seconds += perf_counter() - began
        update = self.registers.update
        update("base", base)
        update("limit", limit)
        update("address", address)
        update("size", rows, columns)
        update("tile", *tile)
        update("row_stride", row)
        update("line_stride", line)
        update("column_stride", column)

    def command(self, name: str, deadline: int) -> None:
        """Give the prepared core a command, which must end within `deadline` clocks."""
        if name == "track":
            self._tables.clear()
        # Set first, so that an interruption from here on leads to a reset.
        self._deadline = deadline + self.camera_cycles
        try:
            self.registers.write("command", **{name: 1})
        except BaseException:
            self.reset()
            raise

    def wait(self, register: str, flag: str) -> dict[str, int]:
        """Wait until a flag of `status` or `queue` ends the command, and return that register."""
        self._check_open()
        if self._deadline is None:
            raise BandtrackError("the core has not been started")
        began = perf_counter()
        try:
            fields = self.watch(register, flag, self._deadline)
            if not fields[flag]:
                raise CoreError(
                    f"the core had not finished after {self._deadline:,} cycles, and was reset"
                )
        except BaseException:
            self.reset()
            raise
        self._deadline = None
        self.wait_seconds += perf_counter() - began
        self.count(fields.get("cycles", 0))
        return fields

    def watch(self, register: str, flag: str, cycles: int) -> dict[str, int]:
        """The register, once `flag` is set or `cycles` have passed. A fault resets the core."""
        faults = [name for name in _FAULTS if name in REGISTERS.named[register].placed]
        fields = self.registers.wait(register, flag, *faults, cycles=cycles)
        for name in faults:
            if fields[name]:
                self.reset(even_if_idle=True)
                raise CoreError(f"{_FAULTS[name]}; the core was reset")
        return fields

    def count(self, cycles: int) -> None:
        """Note the cycles of a command that has ended."""
        self.cycles = cycles
        self.total_cycles += cycles


def _deadline(tiles: Array) -> int:
    lines: int = tiles.size // tiles.shape[3]
    return _FIXED_CYCLES + _CYCLES_A_LINE * lines + _CYCLES_A_SAMPLE * tiles.size
