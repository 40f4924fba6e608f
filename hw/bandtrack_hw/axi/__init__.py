"""The core's buses: AXI4-Lite for its registers, and AXI4 masters for frames and the workspace."""

from bandtrack_hw.axi.reader import Reader
from bandtrack_hw.axi.register_file import RegisterFile
from bandtrack_hw.axi.signatures import lite_signature, read_signature, read_write_signature
from bandtrack_hw.axi.writer import Writer

__all__ = [
    "Reader",
    "RegisterFile",
    "Writer",
    "lite_signature",
    "read_signature",
    "read_write_signature",
]
