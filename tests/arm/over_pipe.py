"""The `bandtrack` command, with its core simulated by another Python, at the end of a pipe.

    python over_pipe.py NATIVE_PYTHON COMMAND...

The driver runs under emulation, as on a board, and the Verilated RTL at full speed.
"""

import pickle
import subprocess
import sys
from contextlib import suppress
from functools import partial

import numpy as np

from bandtrack_boards import load_board
from bandtrack_host.fabric import device


def send(stream, message):
    pickle.dump(message, stream)
    stream.flush()


class PipedBuffer:
    def __init__(self, call, size):
        self.array, self.address = np.zeros(size, np.uint8), call("allocate", size)
        self._call = call

    def flush(self, start=0, stop=None):
        self._call("flush", self.address, start, stop, self.array[start:stop].tobytes())

    def invalidate(self, start=0, stop=None):
        data = self._call("invalidate", self.address, start, stop)
        self.array[start:stop] = np.frombuffer(data, np.uint8)

    def free(self):
        self._call("free", self.address)
        self._call = lambda *_: None


class PipedBus:
    device = "simulation"

    def __init__(self, python, board, bitstream=None):
        command = [python, __file__, "--serve", board.name]
        self._server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __getattr__(self, name):
        return partial(self._call, name)

    def allocate(self, size):
        return PipedBuffer(self._call, size)

    def close(self):
        self._server.communicate()

    def _call(self, name, *arguments):
        # NumPy's scalars do not pass between its versions.
        plain = [item.item() if isinstance(item, np.generic) else item for item in arguments]
        send(self._server.stdin, (name, plain))
        return pickle.load(self._server.stdout)


def serve(board):
    bus = device.open_bus(load_board(board))

    def flush(address, start, stop, data):
        bus.buffers[address].memory[start:stop] = np.frombuffer(data, np.uint8)

    def invalidate(address, start, stop):
        return bus.buffers[address].memory[start:stop].tobytes()

    memory = {
        "allocate": lambda size: bus.allocate(size).address,
        "flush": flush,
        "invalidate": invalidate,
        "free": lambda address: bus.buffers[address].free(),
    }
    with suppress(EOFError):
        while True:
            name, arguments = pickle.load(sys.stdin.buffer)
            send(sys.stdout.buffer, (memory.get(name) or getattr(bus, name))(*arguments))


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        serve(sys.argv[2])
    else:
        device.open_bus = partial(PipedBus, sys.argv[1])
        from bandtrack_host.cli import main

        sys.exit(main(sys.argv[2:]))
