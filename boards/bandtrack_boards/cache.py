"""Where simulators, synthesis results and previews are kept between runs."""

import os
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "BANDTRACK_CACHE"


def cache_folder(name: str) -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("bandtrack"), name)
