from pathlib import Path

import nbformat
from nbclient import NotebookClient


def run(name):
    """The notebook's text, once it has drawn a picture and reached an AUC."""
    notebook = nbformat.read(Path(__file__).parents[2] / "host" / name, as_version=4)
    NotebookClient(notebook, timeout=1200).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    text = "".join(output.get("text", "") for output in outputs)
    assert float(text.partition("AUC: ")[2].split()[0]) > 0.6
    assert any("image/png" in output.get("data", {}) for output in outputs)
    return text


def test_the_notebook_runs_on_the_simulator():
    text = run("tracking.ipynb")
    assert "device: simulation" in text and "equal to the model: True" in text


def test_the_quickstart_needs_no_fpga():
    text = run("quickstart.ipynb")
    assert "not found in frames [16, 17, 18, 19, 20]" in text and "target 2 uses" in text
