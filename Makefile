PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo run test lint action browser postgres package live bench

demo: $(VENV)/.has-run  ## A scripted week against the stand-in GitHub
	$(BIN)/bot demo $(ARGS)

run: $(VENV)/.has-run  ## The daemon, against the real GitHub
	$(BIN)/bot serve $(ARGS)

test: $(VENV)/.has-test
	$(BIN)/pytest -q -n auto $(ARGS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.PHONY: contract
contract: $(VENV)/.has-test  ## Every test, with each exchange held against GitHub's API description
	npm install --silent --prefix . --no-save --no-package-lock --ignore-scripts --prefer-offline \
		@octokit/openapi@24.0.0 @octokit/webhooks-examples@7.6.1
	$(BIN)/python -m pytest -q -n auto -p tests.contract.plugin -m "not (action or browser or postgres)" $(ARGS)

action: $(VENV)/.has-test  ## The GitHub Action: its real steps, and the actionlint on PATH
	$(BIN)/pytest -q -m action tests/action tests/live $(ARGS)

browser: $(VENV)/.has-dev  ## The dashboard in the Chromium on PATH
	$(BIN)/pytest -q -m browser $(ARGS)

postgres: $(VENV)/.has-dev  ## The store and replicas, on a PostgreSQL server of their own
	$(BIN)/pytest -q -m postgres $(ARGS)

package: $(VENV)/.has-dev  ## The demo, installed from a wheel and from a git URL
	.ci/package

live: $(VENV)/.has-run  ## The main job in the empty repository REPO=OWNER/SANDBOX, or on the stand-in
	$(BIN)/python -m tests.live $(REPO)

bench: $(VENV)/.has-test  ## A simulated night of a fleet of watches
	$(BIN)/python -m benchmarks.fleet $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# .has-run is the bot alone; .has-test and .has-dev add the extra of that name.
$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".$(if $(filter run,$*),,[$*])"
	@touch $@
