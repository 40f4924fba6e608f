import os
import signal
from pathlib import Path

import pytest

DATA = Path(os.environ.get("BANDTRACK_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """A shell starts a background job with SIGINT ignored, and its children inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of real sequences, which may not be redistributed."""
    if not DATA.is_dir():
        pytest.skip("real sequences are absent: set BANDTRACK_DATA to their folder")
    return DATA
