VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
export MLFLOW_DISABLE_TELEMETRY := true

.PHONY: setup repro demo test lint

# The stamp is named after this folder, because a moved environment no longer works.
STAMP := $(VENV)/made-$(firstword $(shell pwd | cksum))

setup: $(STAMP)
	@$(VENV)/bin/python -c 'from cifarlab.config.project import start_repository; start_repository(".")'

$(STAMP): requirements.txt pyproject.toml .python-version
	@PATH="$${PATH#*:}" $(PYTHON) --version 2>/dev/null | grep -qF 'Python $(VERSION).' || { \
		echo "cifarlab needs Python $(VERSION), the newest that TensorFlow runs on. Install it, such as with"; \
		echo "'uv python install $(VERSION)', or say where it is: make PYTHON=/path/to/python"; exit 1; } >&2
	rm -rf $(VENV)
	PATH="$${PATH#*:}" $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --no-deps --requirement requirements.txt
	$(VENV)/bin/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	echo 'export MLFLOW_DISABLE_TELEMETRY=true' >> $(VENV)/bin/activate
	touch $@

repro: setup
	$(VENV)/bin/dvc repro

demo: $(STAMP)
	if test -d demo/.git; then cd demo && ../$(VENV)/bin/cifarlab upgrade; else $(VENV)/bin/cifarlab init demo; fi
	cd demo && ../$(VENV)/bin/cifarlab run demo
	@echo "Open demo/reports/index.html, or: cd demo && ../$(VENV)/bin/cifarlab ui"

test: $(STAMP)
	$(VENV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(STAMP)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache
