PYTHON ?= python3
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-slow lint docs reference transcripts picture bench gpu-check

demo: .venv/installed
	$(BIN)/niyet auto docs/tickets.csv --budget 2m --out model

test: .venv/installed
	$(PYTEST)

test-slow: .venv/installed
	$(PYTEST) -m slow --durations 10

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/mkdocs build --strict

reference: .venv/installed
	PYTHONPATH=tests $(BIN)/python -m support.reference

transcripts: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -m slow tests/test_docs.py --rewrite-docs

picture: .venv/installed
	PYTHONPATH=tests $(BIN)/python -m support.picture

bench: bench-finetune bench-accuracy

bench-%: .venv/installed
	PYTHONPATH=tests $(BIN)/python tests/speed/$*.py $(ARGS)

# Installs nothing, since GPU machines often have no network: without a .venv it uses $(PYTHON).
gpu-check: CHECKER = $(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON))
gpu-check: export PYTHONPATH := $(CURDIR)/benchmark:$(CURDIR)/tests$(if $(PYTHONPATH),:$(PYTHONPATH))
gpu-check:
	$(CHECKER) tests/speed/gpu.py $(ARGS)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
