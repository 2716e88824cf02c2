PYTHON ?= python3
BIN := .venv/bin
# Benchmarks and the tagger's training read research corpora, which are not in the repository.
DATA ?= data

.PHONY: demo test lint

demo: .venv/base
	$(BIN)/whyrec demo

test: .venv/test
	$(BIN)/pytest

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# .venv/test, .venv/benchmarks and .venv/training install that dependency group.
.venv/%: .venv/base
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
