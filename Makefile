PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo ui test stress lowest lint docs figures bench

demo: .venv/.installed
	$(BIN)/fdc -m dataset=spikes dataset.noun=neurons estimator=lda,gaussian_nb,knn goal=0.8

ui: .venv/.installed
	$(BIN)/fdc ui $(if $(PORT),port=$(PORT))

# Compiled first, since many tests start a process, and Python may be told to keep no bytecode.
test: .venv/.installed-dev
	$(BIN)/python -m compileall -q fdc_tracking
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

stress: .venv/.installed-dev
	$(BIN)/pytest -m stress -n 2 --dist worksteal

# Old releases warn of each other, which is not ours to mend.
# uv compiles nothing, so each process would compile MLflow again unless it may keep the bytecode.
lowest: $(LOWEST)/.installed
	PYTHONDONTWRITEBYTECODE= $(LOWEST)/bin/pytest -n 2 --dist worksteal -W ignore -m '' \
		tests/compute/shortcuts/test_exactness.py tests/compute/shortcuts/test_forward.py tests/data/tables tests/data/recordings/test_nwb.py tests/data/recordings/test_epochs.py tests/data/test_formats.py \
		tests/tracking/test_models.py tests/tracking/test_deployed.py tests/app/test_report.py \
		tests/tracking/test_opening.py \
		tests/app/test_multirun.py::test_parallel_jobs_create_one_store_and_one_parent

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-docs
	$(BIN)/mkdocs build --strict

figures: .venv/.installed-docs
	$(BIN)/python docs/figures.py

bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks.speed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

# The test tools come second and at their newest, which leaves the rest as it is.
# MLflow has a cap, since uv would raise it to fit the newest of its own requirements.
$(LOWEST)/.installed: pyproject.toml | .venv/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--editable '.[dask,mne,nwb,slurm]' 'mlflow<3.11'
	$(BIN)/uv pip install --quiet --python $(LOWEST) hypothesis openpyxl pytest pytest-xdist xlwt
	touch $@
