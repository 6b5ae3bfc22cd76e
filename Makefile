# Everything installs into .venv, at the versions in requirements.lock.
PYTHON ?= python3
BIN := .venv/bin
UV := .venv-uv/bin/uv
SUPPORTED := >=3.11,<3.15
INSTALL := $(UV) pip install --quiet --compile-bytecode --python $(BIN)/python --constraints requirements.lock

.PHONY: sweep install test lint paper bench calibration lock

sweep: install
	$(BIN)/ensemble-lab -m experiment=depth_vs_auc

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# STOCKS=data.RData adds the experiments on Coqueret's file.
paper: install
	$(BIN)/ensemble-lab paper $(if $(STOCKS),"dataset.path=$(STOCKS)")

bench: .venv/installed-dev .venv/installed-bench
	for name in headline forests bins views studies sequential scaling long_jobs reading wide many_features tuning backtest; do \
	    $(BIN)/python benchmarks/$$name.py || status=1; \
	done; exit $${status:-0}

# About 25 minutes of CPU.
calibration: .venv/installed-dev
	$(BIN)/python benchmarks/intervals.py
	$(BIN)/python benchmarks/calibration.py

lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	    --group dev --group bench --output-file requirements.lock pyproject.toml

# uv has an environment of its own, so it can fetch another Python where this one is too new.
$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/pip install --quiet uv

$(BIN)/python: | $(UV)
	$(UV) venv --quiet --python $(PYTHON) --no-project .venv && \
	    $(BIN)/python -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || \
	    $(UV) venv --quiet --clear --python '$(SUPPORTED)' .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python $(UV)
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q ensemble_lab
	@touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) --group $*
	@touch $@
