PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

# They reach the crawl as typed, through the environment and not through a shell.
override URL := $(value URL)
override KEYWORD := $(value KEYWORD)
export URL KEYWORD

.PHONY: run test test-lowest lint docs bench

run: .venv/installed
	@$(BIN)/python examples/try_it.py

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 4 --dist worksteal

# The main jobs, with each dependency at the lowest version that pyproject.toml allows.
test-lowest: .venv/installed-dev
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable .
	SPIDERSVC_PROGRAM=$(CURDIR)/$(LOWEST)/bin/spidersvc $(BIN)/pytest tests/test_install.py -k main_jobs

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The reference's tables that come from the code.
docs: .venv/installed
	$(BIN)/python docs/tables.py

# Compiled first, as pip compiles the peers and any normal install.
bench: .venv/installed-dev
	$(BIN)/python -m compileall -q spidersvc
	$(BIN)/python -m benchmarks.crawl
	$(BIN)/python -m benchmarks.archives
	$(BIN)/python -m benchmarks.pictures

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[cluster,dev]'
	touch $@
