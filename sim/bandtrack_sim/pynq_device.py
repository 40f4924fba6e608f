"""A device for the real PYNQ library, backed by the RTL. It tests the driver's board path."""

from __future__ import annotations

import ctypes
import math
import os
import weakref
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pynq
from pynq.buffer import PynqBuffer
from pynq.pl_server.embedded_device import RuntimeMetadataParser
from pynqmetadata.frontends import Metadata

from bandtrack.errors import BandtrackError
from bandtrack_boards.board import BITSTREAM_NAME, CELL_NAME, Board
from bandtrack_boards.design import Design
from bandtrack_boards.manifest import write_manifest
from bandtrack_firmware.register_map import ADDRESS_BITS, WORD_BYTES
from bandtrack_sim.simulator import SimulatedBuffer, SimulatedBus

# The core runs on while Python reads a register, which takes a board some microseconds.
_CYCLES_A_READ = 500
_PAGE = 4096
# An AXI interrupt controller's registers, and the value of the last that turns it on (PG099).
_SET_ENABLES, _CLEAR_ENABLES, _MASTER_ENABLE, _ON = 0x10, 0x14, 0x1C, 3


class _Processor(NamedTuple):
    """`boot` holds the clock registers as an image leaves them.

    The `clock` parameters are Vivado's for 100 MHz when it has no board files. They suit another
    PLL than the image's, so a driver that trusts them runs the core at the wrong rate.
    """

    arch: str
    ip: str
    port: str
    interrupt: str
    boot: dict[int, int]
    clock: dict[str, object]


_PROCESSORS = {
    "xlnx,zynq-7000": _Processor(
        "armv7l",
        "processing_system7:5.5",
        "M_AXI_GP0",
        "IRQ_F2P",
        {0xF800_0108: 20 << 12, 0xF800_0170: 1 << 20 | 20 << 8},
        {
            "PCW_FPGA_FCLK{}_ENABLE": 1,
            "PCW_FCLK{}_PERIPHERAL_CLKSRC": "IO PLL",
            "PCW_FCLK{}_PERIPHERAL_DIVISOR0": 4,
            "PCW_FCLK{}_PERIPHERAL_DIVISOR1": 4,
        },
    ),
    "xlnx,zynqmp": _Processor(
        "aarch64",
        "zynq_ultra_ps_e:3.5",
        "M_AXI_HPM0_FPD",
        "pl_ps_irq0",
        {0xFF5E_0020: 1 << 16 | 90 << 8, 0xFF5E_00C0: 1 << 16 | 30 << 8},
        {
            "PSU__FPGA_PL{}_ENABLE": 1,
            "PSU__CRL_APB__PL{}_REF_CTRL__SRCSEL": "IOPLL",
            "PSU__CRL_APB__PL{}_REF_CTRL__DIVISOR0": 10,
            "PSU__CRL_APB__PL{}_REF_CTRL__DIVISOR1": 1,
            "PSU__CRL_APB__PL{}_REF_CTRL__ACT_FREQMHZ": 99.999,
        },
    ),
}
_HANDOFF = """<EDKSYSTEM><SYSTEMINFO NAME="system"/><EXTERNALPORTS/><MODULES>
<MODULE INSTANCE="processor" FULLNAME="/processor" MODTYPE="{kind}" VLNV="xilinx.com:ip:{ip}">
  <PARAMETERS>{parameters}</PARAMETERS>
  <BUSINTERFACE NAME="{port}" TYPE="MASTER" VLNV="xilinx.com:interface:aximm:1.0"/>
  <MEMRANGE INSTANCE="{cell}" ADDRESSBLOCK="reg0" BASEVALUE="{first:#x}" HIGHVALUE="{last:#x}"
    MASTERBUSINTERFACE="{port}" SLAVEBUSINTERFACE="s_axi" MEMTYPE="REGISTER"/>
  <MEMRANGE INSTANCE="interrupts" ADDRESSBLOCK="Reg" BASEVALUE="{controller:#x}"
    HIGHVALUE="{controller_last:#x}" MASTERBUSINTERFACE="{port}" SLAVEBUSINTERFACE="s_axi"
    MEMTYPE="REGISTER"/>
  <PORT DIR="I" NAME="{interrupt}"><CONNECTION INSTANCE="interrupts" PORT="irq"/></PORT>
</MODULE>
<MODULE INSTANCE="interrupts" FULLNAME="/interrupts" MODTYPE="axi_intc"
    VLNV="xilinx.com:ip:axi_intc:4.1">
  <BUSINTERFACE NAME="s_axi" TYPE="SLAVE" VLNV="xilinx.com:interface:aximm:1.0"/>
  <PORT DIR="I" NAME="intr"><CONNECTION INSTANCE="{cell}" PORT="interrupt"/></PORT>
  <PORT DIR="O" NAME="irq"><CONNECTION INSTANCE="processor" PORT="{interrupt}"/></PORT>
</MODULE>
<MODULE INSTANCE="{cell}" FULLNAME="/{cell}" MODTYPE="bandtrack"
    VLNV="xilinx.com:module_ref:bandtrack:1.0">
  <BUSINTERFACE NAME="s_axi" TYPE="SLAVE" VLNV="xilinx.com:interface:aximm:1.0"/>
  <PORT DIR="O" NAME="interrupt"><CONNECTION INSTANCE="interrupts" PORT="intr"/></PORT>
</MODULE>
</MODULES></EDKSYSTEM>
"""


def write_stand_in(folder: Path, board: Board, design: Design) -> Path:
    """A .bit with no fabric in it, a minimal .hwh, and their manifest. For this device alone."""
    processor = _PROCESSORS[board.processor]
    bitstream = folder / BITSTREAM_NAME
    bitstream.write_text("A stand-in, for the simulated device.\n")
    handoff = _HANDOFF.format(
        kind=processor.ip.partition(":")[0],
        ip=processor.ip,
        port=processor.port,
        cell=CELL_NAME,
        first=board.control_address,
        last=board.control_address + (1 << ADDRESS_BITS) - 1,
        interrupt=processor.interrupt,
        controller=board.interrupts_address,
        controller_last=board.interrupts_address + (1 << ADDRESS_BITS) - 1,
        parameters="".join(
            f'<PARAMETER NAME="{name.format(clock)}" VALUE="{value}"/>'
            for name, value in processor.clock.items()
            for clock in range(4)
        ),
    )
    bitstream.with_suffix(".hwh").write_text(handoff)
    write_manifest(bitstream, board, design)
    return bitstream


class SimulatedDevice(pynq.Device):  # type: ignore[misc]
    """Becomes PYNQ's active device. `loaded_at_mhz` is the fabric's clock at the last download.

    `select` and `sleep` stand in for the kernel's, with a FIFO for the interrupt's UIO device.
    `wakes` counts the interrupts.
    """

    def __init__(self, board: Board, bus: SimulatedBus) -> None:
        super().__init__("simulated")
        processor = _PROCESSORS[board.processor]
        # PYNQ 3.0 reads the second, and later releases the first.
        self.arch = pynq.ps.CPU_ARCH = processor.arch
        self.capabilities = {"REGISTER_RW": True}
        self.bus = bus
        self.clock_registers = dict(processor.boot)
        self.loaded_at_mhz: float | None = None
        self._board = board
        self.wakes = self.enabled_lines = self._master_enable = 0
        pynq.Device.active_device = self
        # PYNQ binds its clocks to the first device that it sees.
        if hasattr(pynq.Clocks, "_real_instance"):
            del pynq.Clocks._real_instance

    def seconds(self) -> float:
        """Time as the core has known it, for the driver's deadlines."""
        return float(self.bus.state.cycles / (self._board.clock_mhz * 1e6))

    def sleep(self, seconds: float) -> None:
        self.bus.run(self._cycles(seconds))

    def select(self, files: list[int], _: Any, __: Any, seconds: float) -> tuple[list[int], ...]:
        (fifo,) = files
        os.set_blocking(fifo, False)
        unmasked = any(os.read(fifo, WORD_BYTES))
        if not (unmasked and self.enabled_lines & 1 and self._master_enable == _ON):
            self.sleep(seconds)
        elif self.bus.sleep(self._cycles(seconds)):
            self.wakes += 1
            os.write(fifo, self.wakes.to_bytes(WORD_BYTES, "little"))
            return files, [], []
        return [], [], []

    def get_bitfile_metadata(self, bitfile_name: str) -> Any:
        return RuntimeMetadataParser(Metadata(input=str(Path(bitfile_name).with_suffix(".hwh"))))

    def download(self, bitstream: Any, parser: Any = None) -> None:
        self.bus.reset()
        self.loaded_at_mhz = pynq.Clocks.fclk0_mhz
        self.post_download(bitstream, parser)

    def read_registers(self, address: int, length: int) -> bytes:
        offset = self._core_offset(address, length)
        if offset is None:
            return self.clock_registers.get(address, 0).to_bytes(length, "little")
        self.bus.run(_CYCLES_A_READ)
        return self.bus.read(offset).to_bytes(length, "little")

    def write_registers(self, address: int, data: bytes) -> None:
        offset, word = self._core_offset(address, len(data)), int.from_bytes(data, "little")
        if 0 <= (register := address - self._board.interrupts_address) < 1 << ADDRESS_BITS:
            self._set_controller(register, word)
        elif offset is None:
            self.clock_registers[address] = word
        else:
            self.bus.write(offset, word)

    def allocate(self, shape: tuple[int, ...], dtype: Any, cacheable: bool = False) -> Any:
        """Whole pages, as a board gives. Cacheable or not, the core sees only what is flushed."""
        pages = -(-int(np.prod(shape)) * np.dtype(dtype).itemsize // _PAGE)
        try:
            held = self.bus.allocate(pages * _PAGE)
        except BandtrackError as error:
            raise RuntimeError("BO allocation failed") from error
        # Not an array, as on a board: NumPy would make that the base of every view.
        mapped = (ctypes.c_char * held.array.size).from_buffer(held.array.data)
        buffer = PynqBuffer(
            shape, dtype, buffer=mapped, device=self, device_address=held.address, bo=held
        )
        weakref.finalize(buffer, held.free)
        return buffer

    def flush(self, held: SimulatedBuffer, offset: int, pointer: int, size: int) -> None:
        held.flush(offset, offset + size)

    def invalidate(self, held: SimulatedBuffer, offset: int, pointer: int, size: int) -> None:
        held.invalidate(offset, offset + size)

    def _cycles(self, seconds: float) -> int:
        return math.ceil(seconds * self._board.clock_mhz * 1e6)

    def _set_controller(self, register: int, word: int) -> None:
        assert self.loaded_at_mhz is not None, "an access before the download would hang a board"
        if register == _SET_ENABLES:
            self.enabled_lines |= word
        elif register == _CLEAR_ENABLES:
            self.enabled_lines &= ~word
        elif register == _MASTER_ENABLE:
            self._master_enable = word

    def _core_offset(self, address: int, length: int) -> int | None:
        assert length == WORD_BYTES, "registers take whole words"
        offset = address - self._board.control_address
        if not 0 <= offset < 1 << ADDRESS_BITS:
            return None
        assert self.loaded_at_mhz is not None, "an access before the download would hang a board"
        return offset
