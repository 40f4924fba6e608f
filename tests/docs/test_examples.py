"""A page's Python examples run in order, in one namespace and an empty folder."""

import re

import pytest

from tests.docs.pages import PAGES, fenced

# An example that needs the simulator or the deep extra is slow, and so are those after it.
SIMULATED = re.compile(r"^[^#\n]*FpgaTracker\(", re.MULTILINE)
DEEP = re.compile(r"^[^#\n]*amft-(deep|full)", re.MULTILINE)


def cases():
    for page in PAGES:
        examples = fenced(page, "python", "py")
        slow = [
            i for i, (_, text) in enumerate(examples) if SIMULATED.search(text) or DEEP.search(text)
        ]
        if quick := examples[: min(slow, default=None)]:
            yield pytest.param(page, quick, id=page.name)
        if slow:
            yield pytest.param(page, examples, id=f"{page.name}-whole", marks=pytest.mark.slow)


@pytest.mark.parametrize(("page", "examples"), list(cases()))
def test_examples_run(page, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    namespace = {"__name__": "__main__"}
    for line, text in examples:
        if DEEP.search(text):
            pytest.importorskip("transformers", reason="it needs the deep extra")
        # Blank lines make a traceback point into the page.
        exec(compile("\n" * line + text, page, "exec"), namespace)
