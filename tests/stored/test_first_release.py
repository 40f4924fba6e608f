"""Files of release 0.1.0, which every later one must open whole. Never make them again.

It wrote the result with `track generated-3 --config short.toml --frames 3:8`, on a clip from
`generate(seed=3, frames=8)`. short.toml has each key that its manual lists.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import tomli

from bandtrack.fixed.config_file import read_changes
from bandtrack.results.records import load_record
from bandtrack.sequences.boxfile import read_boxes
from bandtrack.synthetic import generate
from bandtrack_host.cli import main

STORED = Path(__file__).with_name("0.1.0")
RESULT, WORDS = STORED / "generated-3.txt", STORED / "short.toml"
RECORD = json.loads((STORED / "generated-3.txt.json").read_text())


def run(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_result_opens_with_its_record_and_scores_as_it_did(capsys):
    assert load_record(RESULT) == (RECORD["settings"], RECORD["run"])
    assert (read_boxes(RESULT) == np.loadtxt(RESULT, delimiter=",")).all()
    report = run(capsys, "score", RESULT, STORED / "generated-3_gt.txt")
    assert (report["settings"], report["frames"]) == (RECORD["settings"], 6)
    assert report["auc"] == pytest.approx(RECORD["run"]["auc"])


def test_a_word_length_file_opens_and_configures_the_same_core(capsys, tmp_path):
    assert read_changes(WORDS) | {"format": 1} == tomli.loads(WORDS.read_text())
    clip = generate(seed=3, frames=3).save(tmp_path)
    run(capsys, "track", clip, "--config", WORDS, "--out", tmp_path / "now.txt")
    assert load_record(tmp_path / "now.txt").settings["config"] == RECORD["settings"]["config"]
