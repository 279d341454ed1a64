PYTHON ?= python3
BIN := .venv/bin
LOWEST := build/lowest
PYTEST := $(BIN)/pytest -n auto --dist worksteal
UV_INSTALL := $(LOWEST)/bin/uv pip install --quiet --python $(LOWEST)/bin/python

.PHONY: demo serve test test-slow lowest check fit generated

demo: .venv/.installed  ## Recommend a tiling for a large add
	$(BIN)/tilewright recommend add --shape 8192,8192 --dtype float16 --chip 910b2

serve: .venv/.installed  ## Run the service and the web page on 127.0.0.1:8000
	$(BIN)/tilewright serve

test: .venv/.installed-dev  ## Run the tests but the slow ones; the summary says what did not run
	$(PYTEST) -m "not slow"

test-slow: .venv/.installed-dev  ## Run the slow tests and the full matrices
	$(PYTEST) -m slow

lowest:  ## Run the smoke test with the lowest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(UV_INSTALL) --resolution lowest-direct --editable '.[plots]'
	$(UV_INSTALL) hypothesis psutil pytest
	$(LOWEST)/bin/pytest tests/test_smoke.py tests/source_lint/test_pairs.py

check: .venv/.installed-dev  ## Style, types and layering
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

fit: .venv/.installed-dev  ## Refit the constants and rewrite docs/accuracy.md
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m cost_model.calibration

generated: .venv/.installed-dev  ## Rewrite the files that are generated from the code
	$(BIN)/python -m app.api.openapi
	$(BIN)/python -m tilewright.linter.tiling_files.schema > schemas/tiling.schema.json
	$(BIN)/python -m tilewright.linter.reference > docs/rules.md
	$(BIN)/python -m cost_model.copies.reference > docs/descriptors.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed
