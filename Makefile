PYTHON ?= python3
BIN := .venv/bin
# Benchmarks and the tagger's training read research corpora, which are not in the repository.
DATA ?= data

.PHONY: demo test lint wheel-check lowest-check firefox-check bench accuracy cuda-check llm-check tagger

demo: .venv/base
	$(BIN)/whyrec demo

test: .venv/test
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Builds the sdist and, from that, the wheel. The demo then runs from the base install alone.
wheel-check: .venv/release
	$(BIN)/uv build --clear --out-dir dist
	$(BIN)/uv venv --clear --python $(PYTHON) build/wheel
	$(BIN)/uv pip install --python build/wheel dist/*.whl
	WHYREC_CACHE=build/wheel/cache build/wheel/bin/whyrec demo

# The tests, with every dependency and extra at its floor. PyTorch makes this a 3 GB download.
lowest-check: .venv/release
	$(BIN)/uv venv --clear --python $(PYTHON) build/lowest
	$(BIN)/uv pip compile pyproject.toml --all-extras --resolution lowest-direct \
		--python build/lowest --quiet --output-file build/lowest/floors.txt
	$(BIN)/uv pip install --python build/lowest -r build/lowest/floors.txt --group test-tools .
	build/lowest/bin/pytest

# The browser tests in Debian's firefox-esr, which later versions of Playwright cannot drive.
firefox-check: .venv/test
	$(BIN)/python -m pip install --quiet --upgrade --target build/playwright playwright==1.62.0
	PYTHONPATH=build/playwright WHYREC_BROWSER=firefox $(BIN)/pytest tests/server/browser

bench: .venv/benchmarks
	$(BIN)/python -m benchmarks.tagger_speed $(DATA)/instruments/reviews.parquet
	$(BIN)/python -m benchmarks.interfaces $(DATA)
	$(BIN)/python -m benchmarks.speed $(DATA)
	$(BIN)/python -m benchmarks.search $(DATA)
	$(BIN)/python -m benchmarks.search_scale 100000
	$(BIN)/python -m benchmarks.sagcn_speed $(DATA) --to-best
	$(BIN)/python -m benchmarks.askat_speed $(DATA)
	$(BIN)/python -m benchmarks.hrs_speed $(DATA)

accuracy: .venv/benchmarks build/rectools
	$(BIN)/python -m benchmarks.accuracy $(DATA) --peers --sasrec build/rectools/bin/python
	$(BIN)/python -m benchmarks.tagger_quality $(DATA)

# RecTools pins older libraries than whyrec needs, so it has an environment of its own.
build/rectools: .venv/release
	$(BIN)/uv venv --clear --python 3.11 $@
	$(BIN)/uv pip install --python $@ "rectools[torch]"

# Needs a GPU, and a CUDA build of PyTorch.
cuda-check: .venv/test
	$(BIN)/python -m benchmarks.cuda_speed $(DATA)
	$(BIN)/pytest tests/models/training/test_cuda.py

llm-check: .venv/benchmarks
	$(BIN)/python -m benchmarks.llm_protocol

# Overwrites the shipped weights. WORK takes about 1 GB.
tagger: WORK ?= build/tagger
tagger: .venv/training
	$(BIN)/python -m training.vocabulary $(DATA)
	$(BIN)/python -m training.tagger english $(DATA) $(WORK)
	$(BIN)/python -m training.ship english $(DATA) $(WORK)
	$(BIN)/python -m training.tagger multilingual $(DATA) $(WORK)
	$(BIN)/python -m training.ship multilingual $(DATA) $(WORK)
	$(BIN)/python -m training.vectors $(DATA) $(WORK)
	$(BIN)/python -m training.sentence_encoder $(DATA)
	$(BIN)/python -m training.answers $(DATA)

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# Each of these installs the dependency group of its name.
.venv/test .venv/release .venv/benchmarks .venv/training: .venv/%: .venv/base
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
