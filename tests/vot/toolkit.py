"""Run in the VOT toolkit's environment: `toolkit.py WORKSPACE TRACKER` prints its Pr, Re and F.

These are the calls behind `vot evaluate` and `vot analysis`, which also look online for updates.
"""

import json
import os
import sys

from vot.analysis.longterm import PrecisionRecall
from vot.experiment import run_experiment
from vot.workspace import Workspace

folder, name = sys.argv[1:]
os.chdir(folder)
workspace = Workspace.load(folder)
(tracker,) = workspace.registry.resolve(name, storage=workspace.storage.substorage("results"))
for experiment in workspace.stack:
    run_experiment(experiment, tracker, workspace.dataset)
long_term = workspace.stack.experiments["longterm"]
scores = PrecisionRecall().commit(long_term, [tracker], list(workspace.dataset)).result()
print(json.dumps([float(value) for value in scores[0, 0]]))
