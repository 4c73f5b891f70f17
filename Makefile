PYTHON ?= python3
BIN := .venv/bin
export AWS_EC2_METADATA_DISABLED := true

.PHONY: install demo ui lint test e2e chaos bench lock

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.txt uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint requirements.txt --editable '.[dev,celery]'
	touch $@

demo: install
	$(BIN)/video-pipeline run data/plan.yaml

ui: install
	$(BIN)/video-pipeline ui

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest --numprocesses 3 --dist worksteal

e2e: install
	$(BIN)/pytest -m e2e

chaos: install
	$(BIN)/python -m video_pipeline_tests.chaos

bench: install
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate --no-header \
		pyproject.toml --output-file requirements.txt
