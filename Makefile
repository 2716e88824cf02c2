PYTHON ?= python3
BIN := .venv/bin
# Benchmarks and the tagger's training read research corpora, which are not in the repository.
DATA ?= data

.PHONY: demo test lint bench accuracy llm-check tagger

demo: .venv/base
	$(BIN)/whyrec demo

test: .venv/test
	$(BIN)/pytest

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/benchmarks
	$(BIN)/python -m benchmarks.tagger_speed $(DATA)/instruments/reviews.parquet
	$(BIN)/python -m benchmarks.speed $(DATA)
	$(BIN)/python -m benchmarks.sagcn_speed $(DATA) --to-best
	$(BIN)/python -m benchmarks.askat_speed $(DATA)
	$(BIN)/python -m benchmarks.hrs_speed $(DATA)

accuracy: .venv/benchmarks
	$(BIN)/python -m benchmarks.accuracy $(DATA) --ablate
	$(BIN)/python -m benchmarks.tagger_quality $(DATA)

llm-check: .venv/benchmarks
	$(BIN)/python benchmarks/llm_protocol.py

# Overwrites the shipped weights. WORK takes about 1 GB.
tagger: WORK ?= build/tagger
tagger: .venv/training
	$(BIN)/python -m training.vocabulary
	$(BIN)/python -m training.vectors $(DATA)
	$(BIN)/python -m training.teacher $(DATA) $(WORK)
	$(BIN)/python -m training.label $(DATA) $(WORK)
	$(BIN)/python -m training.distil $(WORK)

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# Each of these installs the dependency group of its name.
.venv/test .venv/benchmarks .venv/training: .venv/%: .venv/base
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
