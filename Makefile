# Each target installs what it needs.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export LC_ALL := C.UTF-8
# Or each of the tests' many runs of Ansible would compile the collection again.
unexport PYTHONDONTWRITEBYTECODE

SCENARIOS := default existing_os
LAB_TESTS := not slow
# Many tests wait for a server, which would leave a core idle.
export PYTEST_XDIST_AUTO_NUM_WORKERS ?= $(shell $(PYTHON) -c 'import os; print(os.cpu_count() + 2)')

.PHONY: help venv agent demo bench rehearsal year manual picture test test-all test-quick lint test-unit test-lab test-cores
ifndef SIDE_BY_SIDE
.NOTPARALLEL:
endif

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-10s  %s\n", $$1, $$2}' Makefile

venv: .venv/installed ## Create .venv, with Ansible and the development tools

.venv/installed: requirements-dev.txt tests/bootstrap.sh
	@tests/bootstrap.sh $(PYTHON)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -qq --disable-pip-version-check --requirement requirements-dev.txt
	@touch $@

agent: ## Write build/gpufleet, the node program, as one file
	$(PYTHON) -I plugins/plugin_utils/_zipapp.py build/gpufleet

demo: venv ## Run site.yml and heal.yml on the lab, or without root health.yml on its light tier; KEEP=1 leaves it running
	@if lab/ctl probe; then exec lab/ctl demo $(if $(KEEP),--keep); fi; exec lab/ctl light demo $(if $(KEEP),--keep)

bench: venv ## Measure speed and memory against baselines and targets: see docs/performance.md
	python -m benchmarks

rehearsal: venv ## Take 511 simulated servers and their fabric, with planted faults, through the playbooks; ARGS="--size 32" is quick
	@python -m rehearsal.bringup $(ARGS)

year: venv ## Simulate a year of failures against the real repair policy; ARGS="--help" lists what you can choose
	@python -m rehearsal.year $(ARGS)

test: test-quick test-lab ## Linters, pytest, and Molecule on the lab

test-all: LAB_TESTS := slow or not slow
test-all: SCENARIOS += roce_efa repair mirrors
test-all: test test-cores ## The same, then other versions of ansible-core, the slow tests and the demo
	pytest --numprocesses auto -m "slow or lengthy"
	@if lab/ctl probe; then lab/ctl demo; else echo "Skipped: the demo."; fi

# By themselves, the linters would leave a core idle.
test-quick: venv ## The linters beside pytest: all that needs no lab
	@$(MAKE) --no-print-directory --jobs=2 SIDE_BY_SIDE=1 lint test-unit

manual: venv ## Write the lists of checks, Xid codes and alerts, and the reference, in docs/ from the code
	PYTHONPATH=collections python -m tests.manual

picture: venv ## Take the README's picture of the report, in Chromium
	PYTHONPATH=collections python -m tests.picture

lint: venv ## ruff, mypy and ansible-lint
	ruff check
	ruff format --check
	mypy
	ansible-lint </dev/null

# Files that are left for a later run to delete have reached the disk by then, and cost it a minute.
test-unit: venv ## pytest, which needs no lab
	pytest --numprocesses auto --dist worksteal -o tmp_path_retention_policy=failed -m "not slow and not lengthy"

test-lab: venv ## Molecule on the lab; SCENARIOS=name runs one
	@PYTEST_ADDOPTS='-m "$(LAB_TESTS)" --durations=5' molecule/run.sh $(SCENARIOS)

test-cores: venv ## The tests that go through Ansible, on its oldest and newest version
	@tests/other-cores.sh
