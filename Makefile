VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
HAS_VERSION = -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")' 2> /dev/null

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: pyproject.toml .python-version
	@$(BIN)/python $(HAS_VERSION) || $(PYTHON) $(HAS_VERSION) || { \
	    echo "phonetrack needs Python $(VERSION), and found no $(PYTHON) of that version."; \
	    echo "Get it with 'uv python install $(VERSION)', with 'pyenv install $(VERSION)' or from python.org."; \
	    echo "If it has another name, add PYTHON=/path/to/python to this command."; \
	    exit 1; }
	$(BIN)/python $(HAS_VERSION) || $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/phonetrack run demo --out runs/demo

test: install
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: install
	npm install --silent && npm run --silent lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
