PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
INSTALLED := .venv/installed
DEVELOPING := .venv/installed-dev
DESCRIPTIONS := .tools/installed

# A new python3, or a moved clone, leaves a .venv whose packages no longer load. It is made anew.
WORKS := $(shell $(BIN)/python -I -c 'import os, bot, pydantic_core; \
	print(os.path.samefile(bot.__file__, "bot/__init__.py"))' 2>/dev/null)
EXTRAS := $(if $(wildcard .venv/lib/*/site-packages/pydantic_ai),[agent])
ifneq ($(WORKS),True)
.PHONY: $(INSTALLED)
endif

.PHONY: demo run doctor test lint format programs test-slow test-deploy test-exhaustive bench

demo: $(INSTALLED)
	@sh tools/need bwrap:bubblewrap || echo "The demo goes on without a sandbox."
	$(BIN)/mikado-bot demo $(ARGS)
	$(if $(ARGS),,$(BIN)/mikado-bot demo --team)

run: $(INSTALLED)
	@sh tools/need bwrap:bubblewrap || echo "Builds need bubblewrap or a container engine."
	$(BIN)/mikado-bot serve $(ARGS)

doctor: $(INSTALLED)
	$(BIN)/mikado-bot doctor $(ARGS)

test: programs lint $(DESCRIPTIONS)
	$(BIN)/pytest -q -n 3 --dist loadfile $(ARGS)

lint: $(DEVELOPING)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

format: $(DEVELOPING)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

test-slow: programs $(DEVELOPING) $(DESCRIPTIONS)
	$(BIN)/pytest -q -n 3 --dist worksteal -m 'slow and not exhaustive' $(ARGS)

test-deploy: programs $(DEVELOPING)
	sh tests/deploy/run

test-exhaustive: programs $(DEVELOPING) $(DESCRIPTIONS)
	$(BIN)/pytest -q -n 3 --dist worksteal -m exhaustive $(ARGS)

bench: programs $(DEVELOPING)
	$(BIN)/python -m compileall -q bot mikado worker
	$(BIN)/python -m benchmarks $(ARGS)

programs:
	@sh tools/need redis-server:redis-server bwrap:bubblewrap npm:npm ps:procps ssh-keygen:openssh-client \
		openssl:openssl busybox:busybox ip:iproute2

$(INSTALLED): pyproject.toml constraints.txt
ifneq ($(WORKS),True)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh tools/need :python3-venv
	$(PYTHON) -m venv --clear .venv
endif
	$(PIP) -e '.$(EXTRAS)'
	@touch $@

$(DEVELOPING): $(INSTALLED)
	$(PIP) -e '.[agent,dev]'
	@touch $@

$(DESCRIPTIONS): tests/package.json | programs
	@mkdir -p .tools
	cp tests/package.json .tools/
	npm install --prefix .tools --silent --ignore-scripts
	@touch $@
