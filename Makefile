PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
JOBS ?= 2
DEMO := examples/demo/ledger.ll

.PHONY: demo test lint docs reference bench clean

demo: $(VENV)/.installed
	$(BIN)/attributor analyze $(DEMO) --attribute nounwind,norecurse,willreturn,memory,readonly,captures
	@echo
	$(BIN)/attributor why $(DEMO) transfer nounwind
	@echo
	$(BIN)/attributor why $(DEMO) in_credit nounwind

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n $(JOBS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

docs: $(VENV)/.installed-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict
	@echo "The manual is in build/site. To search it too, run: $(BIN)/mkdocs serve"

reference: $(VENV)/.installed-dev
	$(BIN)/python docs/tools/api_pages.py

# For example: make bench BENCH="table --rows web --repeat 3"
bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.speed $(BENCH)

clean:
	rm -rf $(VENV) build dist .hypothesis .*_cache

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	  { echo "Python 3.11 or newer is needed; name it with: make PYTHON=python3.11"; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-bench: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[bench]'
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-docs: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[docs]'
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev,bench]'
	@touch $@ $(VENV)/.installed $(VENV)/.installed-bench
