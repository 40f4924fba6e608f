"""The two halves of the real sequences, and the settings that each half chose."""

import json
import re
import zlib
from pathlib import Path

FOLDS = Path(__file__).with_name("folds.json")


def fold_of(name: str) -> int:
    """0 or 1. Names that differ only in their numbers share a scene or a target, and so a half."""
    return zlib.crc32(re.sub(r"[\d_]", "", name).encode()) % 2


def held_out_settings(name: str) -> dict[str, float]:
    """Those tuned on the half that does not have this sequence."""
    return json.loads(FOLDS.read_text())["tuned"][1 - fold_of(name)]
