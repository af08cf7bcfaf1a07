# Needs Python 3.14 or later and Rust 1.100 or later. Everything else goes into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-rust test-python test-browser lint format build bench calibrate docs package wheel

demo: build
	$(BIN)/python examples/penguins.py

# Neither suite keeps two cores busy, so they run side by side.
test: build
	$(MAKE) -j2 test-rust test-python

# With --workspace the crate has the extension's features, so one build of it serves both.
test-rust:
	MAKEFLAGS= cargo test --release --locked --quiet --workspace $(CARGO_TEST)

test-python:
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

# Needs Chromium or Chrome: on the PATH, or named in CHROMIUM.
test-browser: build
	$(BIN)/pytest -q tests/browser

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	cargo fmt --all --check
	PYO3_PYTHON=$(CURDIR)/$(BIN)/python cargo clippy --release --workspace --all-targets --locked -- -D warnings

format: .venv/dev
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
	cargo fmt --all

bench: build .venv/bench
	$(BIN)/python benches/speed.py
	$(BIN)/python benches/survey.py
	$(BIN)/python benches/scale.py
	$(BIN)/python benches/limits.py
	$(BIN)/python benches/findings.py cost
	$(BIN)/python benches/production.py speed stream
	$(BIN)/python benches/many.py speed

calibrate: build .venv/bench
	$(BIN)/python benches/calibration.py
	$(BIN)/python benches/findings.py faults bounds
	$(BIN)/python benches/production.py usual_batches without_batches run_lengths delays
	$(BIN)/python benches/many.py levels error_rates one_among_many power

docs: build
	$(BIN)/pdoc --docformat google --no-show-source --output-directory target/pdoc twosample
	PYO3_PYTHON=$(CURDIR)/$(BIN)/python RUSTDOCFLAGS="-D warnings" \
		cargo doc --release --workspace --no-deps --locked

package: wheel
	.ci/package

wheel: .venv/dev
	rm -rf dist
	$(BIN)/maturin build --release --locked --strip --sdist --out dist

build: .venv/dev
	VIRTUAL_ENV=$(CURDIR)/.venv $(BIN)/maturin develop --release --locked --quiet

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "pip>=25.1"

.venv/dev .venv/bench: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --group $(@F)
	touch $@
