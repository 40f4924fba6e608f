"""Explains the wait when numba has to compile kernels rather than load them from its cache."""

import logging
from functools import cache

from numba.core import event


class _Notice(event.Listener):  # type: ignore[misc]
    shown = False

    def on_start(self, started: object) -> None:
        if not self.shown:
            logging.getLogger("bandtrack").info("compiling kernels; later runs will reuse them")
        self.shown = True

    def on_end(self, ended: object) -> None:
        """Numba demands both methods."""


@cache
def announce_compiling() -> None:
    event.register("numba:compile", _Notice())
