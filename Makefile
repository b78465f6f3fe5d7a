# Each target sets up .venv first, if it must. PYTHON3 chooses the interpreter for it.
PYTHON3 ?= python3
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
PYTHON := $(BIN)/python
READY := .venv/.ready

.PHONY: report rocq rocq-lemmas test lemmas lint properties false-claims mutants benchmark clean

report: $(READY)
	$(BIN)/mplproof report

# The report with Rocq's verdict on each claim.
rocq: $(READY)
	@command -v coqc || command -v rocq || { echo "Install Rocq: apt-get install coq libcoq-interval libcoq-coquelicot"; exit 1; }
	$(BIN)/mplproof report --rocq build/rocq

rocq-lemmas: $(READY)
	MPLPROOF_ROCQ_LEMMAS=1 $(PYTHON) -m pytest -q tests/certificates/rocq

test: $(READY)
	$(PYTHON) -m pytest -q -n auto

lemmas: $(READY)
	$(BIN)/mplproof check --quick

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The long runs, which CI leaves out.
properties: $(READY)
	MPLPROOF_EXAMPLES=5000 $(PYTHON) -m pytest -q -n auto tests/kernel

false-claims: $(READY)
	$(PYTHON) tests/kernel/false_claims.py

mutants: $(READY)
	$(PYTHON) tests/kernel/mutants.py

benchmark: $(READY)
	$(PYTHON) tests/benchmark/run.py

clean:
	rm -rf .venv .*_cache .hypothesis

# If PYTHON3 is too old, uv finds or fetches the version in .python-version.
# An editable install compiles nothing, and where Python may not write bytecode every start would.
$(READY): pyproject.toml .python-version
	if $(PYTHON3) -c 'import sys; sys.exit(sys.version_info < (3, 15))'; then \
		$(PYTHON3) -m venv --clear .venv; \
	else \
		$(PYTHON3) -m venv .uv_cache && .uv_cache/$(SCRIPTS)/pip install --quiet uv && \
		.uv_cache/$(SCRIPTS)/uv run --no-project python -m venv --clear .venv; \
	fi
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(PYTHON) -m compileall -q mplproof
	touch $@
