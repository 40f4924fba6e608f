"""Which board this is. The kernel is asked, so a broken PYNQ cannot make one look like a PC."""

from pathlib import Path

from bandtrack.errors import BandtrackError
from bandtrack_boards.board import BOARDS, DEFAULT_BOARD, Board, load_board

DEVICE_TREE = Path("/proc/device-tree")
# A PYNQ image's `compatible` may name only the processor. Its build adds the second property.
_PROPERTIES = ("chosen/pynq_board", "compatible")
# What that build writes when it is given no name.
_NAMELESS = ("", "None", "Unknown")


def on_zynq() -> bool:
    names = _names()
    return any(load_board(name).processor in names for name in BOARDS if names)


def default_board() -> str:
    """This board, if it is a known one."""
    return _known_board() or DEFAULT_BOARD


def check_board(board: Board) -> None:
    """Refuse any Zynq but `board`. If the tree names only the processor, the user is believed."""
    known, names = _known_board(), _names()
    if known == board.name or names == [board.processor]:
        return
    if known:
        raise BandtrackError(f"this is not a {board.title}: choose the board {known}")
    raise BandtrackError(
        f"this is not a {board.title}: its device tree says {names[0]}. The boards are "
        f"{', '.join(BOARDS)}, and the fixed backend runs on any other"
    )


def _known_board() -> str | None:
    for found in _names():
        for name in BOARDS:
            if found.lower() in map(str.lower, load_board(name).device_tree_names):
                return name
    return None


def _names() -> list[str]:
    """What the tree calls this machine, from the most particular name to the processor's."""
    paths = [DEVICE_TREE / name for name in _PROPERTIES]
    names = [name for path in paths if path.exists() for name in path.read_text().split("\0")]
    return [name for name in names if name not in _NAMELESS]
