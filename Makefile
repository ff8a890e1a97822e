# Needs only Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: example test test-inspect lint

example: .venv/installed
	$(BIN)/sixfold grade datasets/support/transcripts.jsonl --policy datasets/support/policy.yaml
	$(BIN)/sixfold report

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

test-inspect: .venv/inspect/installed
	.venv/inspect/bin/pytest -q tests/compare/test_recipe.py tests/adapters/test_inspect_ai.py

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	$(BIN)/python -m compileall -q harness
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	$(BIN)/python -m compileall -q harness
	touch $@ .venv/installed

# Inspect needs older releases of these four than sixfold is tested with, so it is kept apart.
.venv/inspect/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PYTHON) -m venv $(@D)
	grep -vE '^(boto3|botocore|fsspec|python-dateutil)==' constraints.txt > $(@D)/constraints.txt
	$(@D)/bin/pip install --quiet --disable-pip-version-check -c $(@D)/constraints.txt -e '.[inspect]' pytest
	touch $@
