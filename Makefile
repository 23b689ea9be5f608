PYTHON ?= python3
BIN := .venv/bin
# Compiling every module of every library would take most of the time, and a quarter of the space.
INSTALL := $(BIN)/pip install --quiet --no-compile --editable
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal

# Without its bytecode cache, every process that a test starts would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo check test lint tools

demo: .venv/installed
	$(BIN)/lufe-edge demo

check: lint tools
	$(PYTEST) -m 'not slow'

test: .venv/installed-dev tools
	$(PYTEST)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

tools:
	@sh .ci/install-tools

$(BIN)/python:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh .ci/install-tools python3-venv
	$(PYTHON) -m venv .venv

# With no C compiler on the machine, the demo builds its device with Zig's.
.venv/installed: pyproject.toml | $(BIN)/python
	@echo "Installing lufe-edge into .venv"
	$(INSTALL) '.$(if $(shell command -v cc),,[ziglang])'
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	@echo "Installing lufe-edge and its test tools into .venv"
	$(INSTALL) '.[dev]'
	@touch $@ .venv/installed
