# Every target sets up what it needs in .venv. Only Python 3.11 or later, make and git are assumed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs install-dev

demo: $(VENV)/.product
	cd examples/team && "$(abspath $(BIN))/rubric" check --fail-on never

test: $(VENV)/.dev
	PATH="$(abspath $(BIN)):$$PATH" "$(BIN)/python" -m pytest -q -rs -n auto $(TESTS)

lint: $(VENV)/.dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy" --strict
	"$(BIN)/lint-imports"

docs: $(VENV)/.product
	"$(BIN)/python" scripts/generate_docs.py

install-dev: $(VENV)/.dev

$(BIN)/python:
	$(PYTHON) -m venv "$(VENV)"

$(VENV)/.product: pyproject.toml | $(BIN)/python
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --editable .
	touch "$@"

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch "$@" "$(VENV)/.product"
