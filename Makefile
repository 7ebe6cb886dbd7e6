PYTHON ?= python3
PORT ?= 8000

BIN := .venv/bin
RUNNABLE := .venv/runnable
INSTALLED := .venv/installed
# As `requires-python` in pyproject.toml. Any Python can run this, however old.
IS_SUPPORTED := -c 'import sys; v = sys.version_info[:2]; sys.exit(0 if (3, 11) <= v < (3, 15) \
	else "Likewise needs Python 3.11 to 3.14, not %d.%d: install one of those and name it, " \
	"as in `make run PYTHON=python3.14`." % v)'
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --durations 15
PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile
# The slow tests spend much of their time waiting, so more of them run than there are cores.
WAITING := --numprocesses 4 --dist loadfile --no-loadscope-reorder

# The installer leaves most modules to be compiled on first use, which should then be the last.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run embeddings install test test-slow lint lock

run: $(RUNNABLE)
	@exec $(BIN)/likewise demo --port $(PORT)

# What `make run` leaves out, and learning from texts and pictures needs.
embeddings:
	$(environment)
	$(BIN)/python scripts/install.py --embeddings
	@touch $(RUNNABLE)

install: $(INSTALLED)

test: $(INSTALLED)
	$(PYTEST) $(PARALLEL) -m "not slow"

test-slow: $(INSTALLED)
	$(PYTEST) $(WAITING) -m slow
	$(BIN)/python -m tests.support.with_postgres env $(PYTEST) $(PARALLEL) -m "postgresql_too or postgresql_only"

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings

# Needs uv. Torch's GPU packages stay out of the lock, since the CPU build does without them.
# The installer reads the “via” comments, to tell what running needs.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --annotation-style line --quiet --output-file requirements.txt
	grep -vE '^(nvidia-|cuda-|triton=)' requirements.txt > requirements.tmp
	sed 's/  *# via/  # via/' requirements.tmp > requirements.txt
	rm requirements.tmp

# Makes .venv, unless it is there with a Python that will do.
define environment
	@$(BIN)/python $(IS_SUPPORTED) 2>/dev/null || \
		{ $(PYTHON) $(IS_SUPPORTED) && $(PYTHON) -m venv --clear .venv; }
	@test -x $(BIN)/pip || $(BIN)/python -m venv .venv
endef

$(RUNNABLE): pyproject.toml requirements.txt
	$(environment)
	$(BIN)/python scripts/install.py --demo
	@touch $@

$(INSTALLED): pyproject.toml requirements.txt
	$(environment)
	$(BIN)/python scripts/install.py
	@touch $@ $(RUNNABLE)
