PYTHON ?= python3
PORT ?= 8000
ROUNDS ?= 3
SIZE ?= 1
BIN := .venv/bin

.PHONY: install demo test lint drill bench constraints messages screenshots

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/weir demo --port $(PORT)

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadgroup --engines all --durations 15

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# SHORT=1 takes two minutes.
drill: install
	$(BIN)/python -m drills cluster $(if $(SHORT),--short) & cluster=$$!; \
	$(BIN)/python -m drills serve $(if $(SHORT),--short); serve=$$?; \
	wait $$cluster && exit $$serve

# ONLY='duckdb shape-*' picks parts. WEIR_BENCH_HOME holds the peers and data (default: .bench).
bench: install
	$(BIN)/python -m benchmarks --rounds $(ROUNDS) --size $(SIZE) $(foreach name,$(ONLY),'$(name)')

# Pins the newest versions that pyproject.toml admits.
constraints:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

# Brings the Chinese catalogues up to date with the code, and compiles them. It needs gettext.
messages: install
	$(BIN)/python -m scripts.messages

screenshots: install
	$(BIN)/python -m scripts.screenshots
