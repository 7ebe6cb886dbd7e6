PYTHON ?= python3
PORT ?= 8000

BIN := .venv/bin
INSTALLED := .venv/installed
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest
PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile
# The slow tests spend much of their time waiting, so more of them run than there are cores.
WAITING := --numprocesses 3 --dist worksteal
# The analyses' tests are mostly numerics, and one slow test runs every analysis on PostgreSQL.
ON_POSTGRESQL := -m "database and (postgresql_too or not slow)" --ignore tests/analysis/kinds

.PHONY: run install test test-slow lint lock

run: $(INSTALLED)
	@exec $(BIN)/likewise demo --port $(PORT)

install: $(INSTALLED)

test: $(INSTALLED)
	$(PYTEST) $(PARALLEL) -m "not slow"

test-slow: $(INSTALLED)
	$(PYTEST) $(WAITING) -m slow
	$(BIN)/python -m tests.support.with_postgres env $(PYTEST) $(PARALLEL) $(ON_POSTGRESQL)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings

# Needs uv. Torch's GPU packages stay out of the lock, since the CPU build does without them.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.txt
	grep -vE '^(nvidia-|cuda-|triton=)' requirements.txt > requirements.tmp
	mv requirements.tmp requirements.txt

$(INSTALLED): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit("Likewise needs Python 3.11 or later. Name one: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python scripts/install.py
	@touch $@
