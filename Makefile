PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
export MLFLOW_DISABLE_TELEMETRY := true

.PHONY: setup repro demo test lint

# The stamp is named after this folder, because a moved environment no longer works.
STAMP := .venv/made-$(firstword $(shell pwd | cksum))

setup: $(STAMP)
	@.venv/bin/python -c 'from cifarlab.config.project import start_repository; start_repository(".")'

$(STAMP): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cifarlab needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	rm -rf .venv
	PATH="$${PATH#*:}" $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --no-deps --requirement requirements.txt
	.venv/bin/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	echo 'export MLFLOW_DISABLE_TELEMETRY=true' >> .venv/bin/activate
	touch $@

repro: setup
	.venv/bin/dvc repro

demo: $(STAMP)
	test -d demo/.git || .venv/bin/cifarlab init demo
	cd demo && ../.venv/bin/cifarlab run demo
	@echo "Open demo/reports/index.html, or: cd demo && ../.venv/bin/cifarlab ui"

test: $(STAMP)
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(STAMP)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
