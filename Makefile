PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
READY := .venv/.ready
HOOK_TESTS := tests/commands/hook $(addprefix tests/commands/test_install,.py _edits.py _shared.py)
SLOW_TESTS := tests/extensions/apps/commands \
	$(addprefix tests/commands/,pages test_wheel.py test_pytest_plugin.py test_manual.py) \
	$(patsubst %,tests/commands/test_%_recipes.py,ci record) \
	$(patsubst %,tests/commands/check/test_%.py,error_rates limits pace runs_at_once small_files watch)
PROVIDER_TESTS := api_keys finish_reasons gateways networks provider_calls provider_errors \
	rejected_output responses_api safety_blocks
HUSKY := 9.1.7
LEFTHOOK := 2.3.3
NODE_OPENAI := 7.79.0
RUNNERS := .venv/runners/.husky-$(HUSKY)-lefthook-$(LEFTHOOK)
LIBRARIES := .venv/libraries/.installed
WINDOWS := $(CURDIR)/.venv/windows/python

.PHONY: demo test lint test-hooks test-slow test-runners test-libraries test-oldest-sdk test-live test-promptfoo test-wine test-histories model serve record-shop record-manual bench simulate fuzz schemas

demo: $(INSTALLED)
	@$(BIN)/promptreg demo

test: $(READY)
	$(BIN)/pytest -n auto -q $(addprefix --ignore=,$(HOOK_TESTS) $(SLOW_TESTS))

# These take longest, because each commit and push starts the hook in a new process.
test-hooks: $(READY)
	$(BIN)/pytest -n auto -q $(HOOK_TESTS)

# These start applications, a browser or pytest, wait on a clock, reach a limit or play whole guides.
test-slow: $(READY)
	$(BIN)/pytest -n auto -q $(SLOW_TESTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict promptreg
	$(BIN)/lint-imports
	$(BIN)/python scripts/check_layout.py

# The real husky and lefthook. This needs npm.
test-runners: $(READY) $(RUNNERS)
	$(BIN)/pytest -q tests/live/real_runners.py

# The calls to providers, with the oldest openai and httpx2 that pyproject.toml allows.
test-oldest-sdk: $(READY)
	$(PYTHON) -m venv .venv/oldest
	.venv/oldest/bin/pip install --quiet --editable . pytest pytest-xdist openai==2.47.0 httpx2==2.7.0
	.venv/oldest/bin/pytest -q tests/unit/replies $(PROVIDER_TESTS:%=tests/commands/check/test_%.py)

# Applications on the real client libraries, in an environment of their own. This needs npm, and
# Linux with user namespaces.
test-libraries: $(READY) $(LIBRARIES)
	$(BIN)/pytest -n auto -q tests/live/real_libraries.py tests/live/adoption.py
	unshare -rn $(BIN)/pytest -n auto -q tests/live/sealed_libraries.py

# These need the local model: about 1 GB of downloads on first use, and micromamba.
model: $(INSTALLED)
	@$(BIN)/python scripts/local_model.py prepare

serve: model
	$(BIN)/python scripts/local_model.py serve

test-live: model $(READY)
	$(BIN)/python scripts/local_model.py run $(BIN)/promptreg demo --live
	$(BIN)/python scripts/local_model.py run $(BIN)/pytest -q -s tests/live/real_model.py tests/live/real_edits.py

record-shop: model
	$(BIN)/python scripts/local_model.py run $(BIN)/python scripts/record_shop.py

record-manual: model $(READY)
	$(BIN)/python scripts/local_model.py run $(BIN)/python -m scripts.record_manual

# These take promptfoo from PATH.
test-promptfoo: $(READY)
	$(BIN)/pytest -q tests/live/promptfoo_parity.py

# What is different on Windows, on its Python. This needs wine and micromamba.
test-wine: $(READY)
	test -d $(WINDOWS) || CONDA_OVERRIDE_WIN=10 micromamba create --yes --quiet --prefix $(WINDOWS) \
		--platform win-64 --channel conda-forge python=3.12
	$(BIN)/uv pip install --quiet --python-platform windows --python-version 3.12 --only-binary :all: \
		--target $(WINDOWS)/Lib/site-packages --requirement pyproject.toml pytest pytest-xdist
	WINEPREFIX=$(WINDOWS)-wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= WINEPATH=Z:$(WINDOWS)/Library/bin \
		bash -o pipefail -c 'wine $(WINDOWS)/python.exe -m pytest -q --noconftest tests/live/windows.py </dev/null 2>&1 | cat'

test-histories: $(READY)
	$(BIN)/pytest -q -s tests/live/long_histories.py

bench: $(READY) $(LIBRARIES)
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.commit
	$(BIN)/python -m benchmarks.log_memory
	$(BIN)/python -m benchmarks.import_memory
	$(BIN)/python -m benchmarks.report_size
	$(BIN)/python -m benchmarks.report_speed

simulate: $(READY)
	$(BIN)/python -m benchmarks.simulate

fuzz: $(READY)
	$(BIN)/pip install --quiet atheris
	$(BIN)/python -m benchmarks.fuzz loaders
	$(BIN)/python -m benchmarks.fuzz recordings

schemas: $(READY)
	for name in cases config model report; do $(BIN)/promptreg schema $$name > schemas/$$name.json; done

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(READY): $(INSTALLED)
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

# Without --ignore-scripts, lefthook would install its hooks into this repository.
$(RUNNERS):
	npm install --prefix $(@D) --no-save --no-package-lock --ignore-scripts --no-audit --no-fund \
		husky@$(HUSKY) lefthook@$(LEFTHOOK)
	@touch $@

$(LIBRARIES): tests/live/libraries.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	npm install --prefix $(@D) --no-save --no-package-lock --ignore-scripts --no-audit --no-fund \
		openai@$(NODE_OPENAI)
	@touch $@
