"""Board data, resource reports and the Vivado build."""

from bandtrack_boards.board import BOARDS, DEFAULT_BOARD, Board, load_board

__all__ = ["BOARDS", "DEFAULT_BOARD", "Board", "load_board"]
