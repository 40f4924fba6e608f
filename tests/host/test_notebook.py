from pathlib import Path

import nbformat
from nbclient import NotebookClient


def test_the_notebook_runs_on_the_simulator():
    notebook = nbformat.read(Path(__file__).parents[2] / "host" / "tracking.ipynb", as_version=4)
    NotebookClient(notebook, timeout=1200).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    text = "".join(output.get("text", "") for output in outputs)
    assert "device: simulation" in text and "equal to the model: True" in text
    assert float(text.partition("AUC: ")[2].split()[0]) > 0.6
    assert any("image/png" in output.get("data", {}) for output in outputs)
