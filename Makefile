VERSION := $(shell cat .python-version)
PYTHON ?= $(if $(filter Windows_NT,$(OS)),py -,python)$(VERSION)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test run lint install

demo: install
	$(BIN)/zmark demo

test: install
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

run: install
	$(BIN)/zmark serve

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt | .venv
	@$(BIN)/python --version | grep -qF ' $(VERSION).' || { echo 'Delete .venv, which is not of Python $(VERSION).'; false; }
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv:
	$(PYTHON) -m venv $@
