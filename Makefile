PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench accuracy

demo: .venv/core
	$(BIN)/vadframe demo

test: lint
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/test
	$(BIN)/python benchmarks/speed.py

accuracy: .venv/test
	$(BIN)/python benchmarks/accuracy.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --editable .
	touch $@

.venv/test: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --editable ".[test,torch,cluster]"
	touch $@ .venv/core
