PYTHON ?= python3
SUITES ?= ../shared
BIN := .venv/bin
# Timings and start-up depend on cached bytecode, as they do for users.
unexport PYTHONDONTWRITEBYTECODE

GENERATOR := hatch_build.py $(wildcard schemas/* src/terraloom/codegen/*.py src/terraloom/schema/*.py)

.PHONY: demo test lint test-slow conformance bench clean

demo: .venv/.installed
	@cd examples/fleet && ../../$(BIN)/terraloom synth
	@cd examples/three_clouds && ../../$(BIN)/terraloom get --schema schema.json.gz && ../../$(BIN)/python main.py
	@# This review finds harm, and so exits with 3.
	@cd examples/drain && { ../../$(BIN)/terraloom review plan.json --cluster cluster.json --time-per-node 9m; test $$? = 3; }

test: lint .tools/mirror.tfrc
	$(BIN)/pytest -q -n 2 -m "not slow"

lint: .venv/.developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The two below install CDK Terrain and Node into .peer.
test-slow: .venv/.developer .tools/slow/mirror.tfrc .tools/moto/bin/moto_server .peer/.installed
	$(BIN)/pytest -q -m slow

bench: .venv/.developer .tools/mirror.tfrc .peer/.installed
	$(BIN)/python benchmarks/run.py $(BENCH)

# Suites that are kept outside this repository. `make -j2 -O conformance` runs two at a time, the longest first.
CHECKS := $(addprefix check-,faults reports programs operations cases convert api pool-plans drains)
conformance: $(CHECKS) check_migrated_cases check_hcl_cases

check%: export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/bin:$(PATH)
check%: export TF_CLI_CONFIG_FILE := $(CURDIR)/.tools/mirror.tfrc
check%: export CHECKPOINT_DISABLE := 1
check%: export TERRALOOM_CACHE_DIR := $(CURDIR)/.tools/cache
$(CHECKS): check-%: .venv/.developer .tools/mirror.tfrc
	$(BIN)/python -B $(SUITES)/conformance/check.py $*
check_migrated_cases check_hcl_cases: .venv/.developer .tools/mirror.tfrc
	$(BIN)/python scripts/$@.py $(SUITES)

clean:
	rm -rf .venv .tools .peer dist src/terraloom/providers

.venv/.installed: pyproject.toml requirements-dev.txt $(GENERATOR)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --editable .
	touch $@

.venv/.developer: .venv/.installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@

.tools/mirror.tfrc: scripts/install_engines.py | .venv/.developer
	$(BIN)/python scripts/install_engines.py

.tools/slow/mirror.tfrc: scripts/install_engines.py .tools/mirror.tfrc
	$(BIN)/python scripts/install_engines.py --slow

# It brings some sixty packages, so it has an environment of its own.
.tools/moto/bin/moto_server: | .tools/mirror.tfrc
	$(PYTHON) -m venv .tools/moto
	.tools/moto/bin/pip install --quiet 'moto[server]==5.2.7'

.peer/.installed: scripts/install_peer.py | .venv/.developer
	$(BIN)/python scripts/install_peer.py
