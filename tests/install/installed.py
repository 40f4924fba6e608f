"""The `bandtrack` command of another environment, run outside the checkout."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Installed:
    """`folder` holds the virtual environment, and is where its commands run."""

    folder: Path
    variables: dict = field(default_factory=dict)
    program: tuple = ()  # how to start the command, if not by its own script

    @property
    def python(self):
        return self.folder / "bin" / "python"

    def start(self, *arguments):
        leaks = ("PYTHONPATH", "NUMBA_CACHE_DIR", "BANDTRACK_CACHE")
        variables = {name: value for name, value in os.environ.items() if name not in leaks}
        return subprocess.Popen(
            [
                *(self.program or [self.folder / "bin" / "bandtrack"]),
                *map(str, arguments),
                "--json",
            ],
            cwd=self.folder,
            env={**variables, **self.variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments, status=0):
        return finish(self.start(*arguments), status)


def finish(process, status=0):
    """A command's JSON, and all else that it said."""
    out, said = process.communicate()
    assert process.returncode == status, said
    assert "Traceback" not in said and "Warning" not in said, said
    return json.loads(out) if out else None, said
