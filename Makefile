PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
SOURCE := $(shell find src -name '*.py' -o -name '*.html' -o -name '*.toml')
RUNS := $(patsubst configs/%.yaml,results/%/.done,$(wildcard configs/*.yaml))
# Under make -j the runs already share the cores, so each takes one.
JOBS ?= $(if $(filter -j%,$(MAKEFLAGS)),--jobs 1)

.PHONY: run test test-slow test-lowest test-firefox test-webkit guard lint wheel wheels wine tex sweep gallery gauntlet gauntlet-balls gauntlet-verdicts twins estimators verify bench bench-explorer calibrate

run: $(READY)
	$(BIN)/consist simulate configs/main.yaml

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 4

test-slow: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 4 -m slow

test-lowest: $(READY)
	bash scripts/check_lower_bounds.sh -n auto --maxprocesses 4

test-firefox: $(READY)
	CONSIST_BROWSER=firefox-esr $(BIN)/pytest tests/test_explorer_*.py

test-webkit: $(READY)
	CONSIST_BROWSER=WebKitWebDriver xvfb-run -a -s '-screen 0 1600x1200x24' $(BIN)/pytest tests/test_explorer_*.py

guard: $(READY)
	$(BIN)/python tests/guard.py

lint: $(READY) node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

wheel: $(READY)
	bash scripts/check_install.sh $(BIN)/python

wheels: $(READY)
	bash scripts/check_wheels.sh $(BIN)/uv

wine: $(READY)
	bash scripts/check_wine.sh $(BIN)/python

tex: $(READY)
	$(BIN)/python scripts/check_tex.py

estimators: $(READY)
	SCIPY_ARRAY_API=1 $(BIN)/python scripts/check_estimators.py

sweep: $(RUNS)

results/%/.done: configs/%.yaml $(SOURCE) $(READY)
	$(BIN)/consist simulate $< --out $(@D) $(JOBS)
	@touch $@

gallery: $(RUNS)
	$(BIN)/python scripts/gallery.py
	$(BIN)/python -m scripts.gallery_explorer
	$(BIN)/python -m scripts.tutorial_pictures

gauntlet: $(READY)
	PYTHONPATH=tests $(BIN)/python -m gauntlet

gauntlet-balls: $(READY)
	PYTHONPATH=tests $(BIN)/python -m gauntlet.balls

gauntlet-verdicts: $(READY)
	PYTHONPATH=tests $(BIN)/python -m verdict_gauntlet

twins: $(READY)
	CONSIST_TWIN_ROUNDS=20 $(BIN)/pytest -n auto tests/test_literal_twins.py

verify: $(READY)
	$(BIN)/consist verify

# Every benchmark runs, even after one has missed its target.
bench: $(READY)
	@status=0; for module in speed first_run verdicts "balls speed" neighbors; do \
		$(BIN)/python -m benchmarks.$$module || status=1; done; exit $$status

bench-explorer: $(READY)
	$(BIN)/python -m benchmarks.explorer

calibrate: calibrate-balls calibrate-paths calibrate-points $(addprefix calibrate-,coverage trend precision engines forests best differences verify)

calibrate-forests: $(READY)
	$(BIN)/python -m benchmarks.forests

calibrate-balls: $(READY)
	$(BIN)/python -m benchmarks.balls slopes constants
	CONSIST_ALL_POINTS=1 $(BIN)/pytest tests/test_balls.py -k reference_values

calibrate-paths: $(READY)
	$(BIN)/python -m benchmarks.paths

calibrate-points: $(READY)
	PYTHONPATH=tests $(BIN)/python -m benchmarks.points

calibrate-%: $(READY)
	$(BIN)/python -m benchmarks.calibrate $*

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
