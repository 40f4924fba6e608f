import os
import subprocess
import sys
from pathlib import Path

KERNEL = """
from bandtrack.jit import kernel

@kernel
def doubled(value):
    return 2 * value
"""
# Each run waits for the other between choosing a file's name and recording it.
RACE = """
import sys, time
from pathlib import Path
from numba.core.caching import IndexDataCacheFile
from kernels import doubled

def in_step(self, overloads, save=IndexDataCacheFile._save_index):
    Path(f"{sys.argv[1]}.chosen").touch()
    deadline = time.monotonic() + 2
    while len(list(Path().glob("*.chosen"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    save(self, overloads)

IndexDataCacheFile._save_index = in_step
doubled(eval(sys.argv[1]))
"""
CHECK = """
from kernels import doubled
assert (doubled(3), doubled(0.25)) == (6, 0.5)
print(sum(doubled.stats.cache_hits.values()))
"""


def start(folder, *arguments):
    if not (folder / "kernels.py").exists():
        (folder / "kernels.py").write_text(KERNEL)
    variables = {**os.environ, "HOME": str(folder), "XDG_CACHE_HOME": str(folder / "cache")}
    variables.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, "-c", *arguments]
    return subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True)


def hits(folder):
    return int(start(folder, CHECK).communicate()[0])


def test_two_cold_runs_on_different_types_both_leave_their_code(tmp_path):
    runs = [start(tmp_path, RACE, value) for value in ("3", "0.25")]
    for run in runs:
        run.communicate()
        assert run.returncode == 0
    assert hits(tmp_path) == 2


def test_kernels_run_where_nothing_can_be_written(tmp_path):
    # A file in a folder's place stops root too.
    for name in "__pycache__", "cache", "Library":
        Path(tmp_path, name).touch()
    assert hits(tmp_path) == 0
