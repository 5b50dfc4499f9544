# Each target sets up what it needs in .venv. Stamp files there record what is already done.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
KERNELS := $(shell find src -name '*.pyx')
HEADERS := $(shell find src -name '*.pxd' -o -name '*.pxi')

.PHONY: demo test test-clients test-lowest test-platforms lint bench
.NOTPARALLEL:

demo: .venv/built
	@$(BIN)/python -m onegin demo

test: .venv/with-dev
	$(BIN)/python -m pytest $(ARGS)

# The tests that run other people's programs on Onegin. Without those, `make test` skips them.
test-clients: .venv/with-clients
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m pytest tests/clients $(ARGS)

# The tests again, in a scratch environment with the lowest version that each bound allows.
test-lowest:
	PYTHON=$(PYTHON) .ci/lowest $(ARGS)

# The demo and the tests on Windows under Wine, and on Arm under QEMU.
test-platforms: .venv/with-dev
	$(PIP) uv
	platforms/run $(ARGS)

lint: .venv/with-dev .venv/with-bench
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy src benchmarks
	$(BIN)/mypy src --platform win32 --cache-dir .mypy_cache/windows
	$(BIN)/python -m mypy.stubtest --ignore-disjoint-bases --allowlist .ci/stubtest-allowlist $(subst /,.,$(KERNELS:src/%.pyx=%))
	PATH="$(BIN):$$PATH" cython-lint $(KERNELS) $(HEADERS)

# For example: make bench ARGS="scoring --runs 5"
# Only the compiled module of tokengrams is used, so its heavy requirements are left out.
# Onegin's bytecode is compiled first, as pip would do, so that no run is timed compiling it.
bench: .venv/with-bench
	$(PIP) --no-deps tokengrams
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m benchmarks $(ARGS)

.venv/created:
	$(PYTHON) -m venv .venv
	@touch $@

.venv/built: pyproject.toml setup.py $(KERNELS) $(HEADERS) | .venv/created
	@echo "Compiling Onegin. This takes under a minute, once."
	$(PIP) --editable .
	@touch $@

# pyctcdecode installs beside Onegin, but takes NumPy down to 1.26. It works with the newest too, so
# --no-deps keeps that one under test here. `make test-lowest` tries the two with NumPy 1.26.
.venv/with-clients: tests/clients/requirements.txt .venv/with-dev
	$(PIP) --requirement $<
	$(PIP) --no-deps pyctcdecode==0.5.0
	@touch $@

# Asking for the version just installed adds an extra's packages without compiling again.
.venv/with-%: .venv/built
	$(PIP) "onegin[$*]==$$($(BIN)/python -c 'import onegin; print(onegin.__version__)')"
	@touch $@
