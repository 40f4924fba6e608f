# Each target sets up what it needs: the virtual environment, and the system's simulators.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
READY = $(VENV)/.ready
PEER = .venv-peer
DEEP = .venv-deep
VOT = .venv-vot
PYTEST = $(BIN)/python -m pytest -q
# Tests run side by side, so each keeps to one thread.
export OMP_NUM_THREADS = 1
export OPENBLAS_NUM_THREADS = 1

.PHONY: demo test setup system lint bench wave slow browser deep vot soak faults proofs arm tune sweep synth release-check

demo: setup
	$(BIN)/bandtrack demo

test: setup
	$(PYTEST) -n 2

setup: $(READY)

system:
	@.ci/system-packages

$(READY): pyproject.toml | system
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# CSRT is in opencv-contrib, which cannot share an environment with plain OpenCV.
$(PEER)/.ready:
	$(PYTHON) -m venv $(PEER)
	$(PEER)/bin/pip install --quiet 'opencv-contrib-python-headless==4.10.0.84'
	@touch $@

bench: setup $(PEER)/.ready
	$(BIN)/python -m benchmarks --peer $(PEER)/bin/python $(SECTIONS)

wave: setup
	$(BIN)/python -m tests.hw.benches $(BLOCK)

tune: setup
	$(BIN)/python -m benchmarks.tune build/tune

sweep: setup
	$(BIN)/python -m benchmarks.sweep

slow: setup
	$(PYTEST) -n 2 -m slow

browser: setup
	@.ci/system-packages chromium=chromium
	$(PYTEST) -m slow tests/host/live/test_browser.py

$(DEEP)/.ready: pyproject.toml
	$(PYTHON) -m venv $(DEEP)
	$(DEEP)/bin/pip install --quiet --editable '.[deep]' pytest
	@touch $@

deep: $(DEEP)/.ready
	$(DEEP)/bin/python -m pytest -q -m slow tests/reference/trackers/amft/test_resnet.py

# The VOT toolkit asks for the OpenCV that needs a screen's libraries, and attributee 0.1.10 does
# not import on Python 3.11.
$(VOT)/.ready:
	$(PYTHON) -m venv $(VOT)
	$(VOT)/bin/pip install --quiet 'vot-toolkit==0.9.0' 'attributee==0.1.9'
	$(VOT)/bin/pip uninstall --quiet --yes opencv-python
	$(VOT)/bin/pip install --quiet opencv-python-headless
	@touch $@

vot: setup $(VOT)/.ready
	VOT_PYTHON=$(VOT)/bin/python $(PYTEST) -rP tests/vot/runs.py

soak: setup
	$(PYTEST) -n 2 -rP tests/soak.py

faults: setup
	$(PYTEST) -n 2 tests/hw/faults.py

proofs: setup
	@.ci/system-packages z3=z3
	$(PYTEST) tests/hw/axi/proofs.py

arm: setup
	@.ci/system-packages qemu-arm=qemu-user mmdebstrap=mmdebstrap
	$(PYTEST) tests/arm/runs.py

synth: setup
	$(PYTEST) -n 2 -rP tests/boards/timing.py

release-check: lint test slow browser deep vot soak faults proofs arm synth
