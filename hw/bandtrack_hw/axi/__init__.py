"""The core's two buses: AXI4-Lite for its registers, and AXI4 reads for pixels."""

from bandtrack_hw.axi.reader import Reader
from bandtrack_hw.axi.register_file import RegisterFile
from bandtrack_hw.axi.signatures import lite_signature, read_signature

__all__ = ["Reader", "RegisterFile", "lite_signature", "read_signature"]
