# Needs only Python 3.11 or later. `make run ARGS="--workspace demo"` passes flags on.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The tests run small models. On Linux, point this at a CPU build to spare several gigabytes of CUDA.
TORCH ?= torch==2.13.0

.PHONY: run test test-lowest test-beside

run: $(VENV)/installed
	@$(BIN)/sparsekb-tui quickstart $(ARGS)

test: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .
	@# Hundreds of tests start a process, and each would compile the source again where Python may not keep bytecode.
	$(BIN)/python -m compileall -q sparsekb_tui engine db
	$(BIN)/pytest -q -n auto --maxprocesses 4 $(ARGS)

# The tests at the lowest versions that pyproject.toml allows, but for PyTorch, in an environment of their own.
LOWEST := $(VENV)-lowest/bin
test-lowest:
	$(PYTHON) -m venv --clear $(VENV)-lowest
	$(LOWEST)/python -m pip install --quiet uv $(TORCH)
	$(LOWEST)/uv pip compile --quiet --resolution lowest-direct --extra models --no-emit-package torch \
		--python $(LOWEST)/python --output-file $(VENV)-lowest/pins.txt pyproject.toml
	$(LOWEST)/uv pip install --quiet --python $(LOWEST)/python --constraint $(VENV)-lowest/pins.txt --editable '.[dev,models]'
	$(LOWEST)/pytest -q -n auto --maxprocesses 4 $(ARGS)

# Installs the project into a notebook's environment. Nothing there may change or break, and our tests must pass there.
BESIDE := $(VENV)-beside/bin
test-beside:
	$(PYTHON) -m venv --clear $(VENV)-beside
	$(BESIDE)/pip install --quiet $(TORCH) --requirement tests/neighbours.txt
	$(BESIDE)/pip freeze > $(VENV)-beside/before.txt
	$(BESIDE)/pip install --quiet --editable .
	$(BESIDE)/pip freeze > $(VENV)-beside/after.txt
	! grep --invert-match --line-regexp --fixed-strings --file $(VENV)-beside/after.txt $(VENV)-beside/before.txt
	$(BESIDE)/pip check
	$(BESIDE)/python -c 'import gradio; from diffusers import DiffusionPipeline; from transformers import AutoModel'
	$(BESIDE)/sparsekb-tui quickstart --json --workspace $(VENV)-beside/workspace > /dev/null
	$(BESIDE)/pip install --quiet --editable '.[models]' hypothesis pytest pytest-asyncio
	$(BESIDE)/pip check
	$(BESIDE)/pytest -q tests/models tests/vectors/test_token_table.py $(ARGS)

$(VENV)/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

# Where that PyTorch does not exist, the next line takes another. SPAMS has no wheel for some platforms; its tests are skipped there.
$(VENV)/installed-dev: $(VENV)/installed
	-$(BIN)/python -m pip install --quiet $(TORCH)
	$(BIN)/python -m pip install --quiet --editable '.[dev,models,saelens]'
	-$(BIN)/python -m pip install --quiet --only-binary spams-bin --editable '.[spams]'
	@touch $@
