PYTHON ?= python3
BIN := .venv/bin
# Timings and start-up depend on cached bytecode, as they do for users.
unexport PYTHONDONTWRITEBYTECODE

GENERATOR := hatch_build.py $(wildcard schemas/* src/terraloom/codegen/*.py src/terraloom/schema/*.py)

.PHONY: demo test lint test-slow conformance bench clean

demo: .venv/.installed
	cd examples/fleet && PATH="$(CURDIR)/$(BIN):$$PATH" terraloom synth

test: lint .tools/mirror.tfrc
	$(BIN)/pytest -q -n 2 -m "not slow"

lint: .venv/.developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-slow: .venv/.developer .tools/mirror.tfrc
	$(BIN)/pytest -q -m slow

clean:
	rm -rf .venv .tools .peer dist src/terraloom/providers

.venv/.installed: pyproject.toml requirements-dev.txt $(GENERATOR)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --editable .
	touch $@

.venv/.developer: .venv/.installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@

.tools/mirror.tfrc: scripts/install_engines.py | .venv/.developer
	$(BIN)/python scripts/install_engines.py
