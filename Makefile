# The everyday commands. CMake does the building; CONTRIBUTING.md says what each target is for.
.PHONY: build run install uninstall package test sanitize thread fuzz soak bench pins lint format clean
.PHONY: set-up-and-build test-packages
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

# Debian's own, which sees the packages that scripts/setup installs.
PYTHON ?= /usr/bin/python3
# One job a core: more only take memory.
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
PACKAGE_DIR ?= build/packages
# The tests mostly wait, and each lab has a worker to itself.
PYTEST = $(PYTHON) -m pytest -n 4 --dist loadgroup --durations 10
CTEST = ctest --output-on-failure --no-tests=error -j $(JOBS)
SERVER_TESTS = $(foreach name,serve* history* openrl changes faults teams,$(wildcard tests/*/test_$(name).py))
configure = cmake --preset $(1) --log-level=WARNING >/dev/null

build:
	@command -v cmake >/dev/null || { echo "cmake is missing: scripts/setup build installs what the build needs" >&2; exit 1; }
	@$(call configure,release)
	@ninja -C build -j $(JOBS) runlens

set-up-and-build:
	@scripts/setup build
	@$(MAKE) build

run: set-up-and-build
	@scripts/show-runs $(ARGS)

# With RUNLENS_BIN, these take that binary and build nothing.
install package: $(if $(RUNLENS_BIN),,set-up-and-build)

install:
	@scripts/install "$(or $(RUNLENS_BIN),build/runlens)" "$(PREFIX)" "$(DESTDIR)"

uninstall:
	@scripts/install --remove "$(PREFIX)" "$(DESTDIR)"

package:
	@scripts/setup package
	@scripts/package "$(or $(RUNLENS_BIN),build/runlens)" "$(PACKAGE_DIR)"

test-packages:
	@scripts/setup build test
	@if [ "$$(id -u)" = 0 ] && command -v micromamba >/dev/null; then scripts/setup lab; fi

test: test-packages
	@$(call configure,release)
	ninja -C build -j $(JOBS) runlens unit_tests
	$(CTEST) --test-dir build
	$(PYTEST) $(ARGS)

sanitize:
	@scripts/setup build test
	@$(call configure,sanitize)
	ninja -C build/sanitize -j $(JOBS) runlens unit_tests
	$(CTEST) --test-dir build/sanitize
	RUNLENS_BIN=build/sanitize/runlens $(PYTEST) tests/cli $(ARGS)

# g++ 12's runtime cannot start under the wider address randomization of recent kernels.
thread: test-packages
	@$(call configure,thread)
	ninja -C build/thread -j $(JOBS) runlens unit_tests
	setarch -R $(CTEST) --test-dir build/thread
	RUNLENS_BIN=build/thread/runlens setarch -R $(PYTEST) $(SERVER_TESTS) $(ARGS)

fuzz:
	@scripts/setup build fuzz
	@$(call configure,fuzz)
	ninja -C build/fuzz -j $(JOBS) runlens_fuzz
	scripts/fuzz $(ARGS)

soak: test-packages build
	$(PYTHON) -m pytest -m soak $(ARGS)

bench: test-packages build
	@scripts/setup bench
	PYTHONPATH=tests $(PYTHON) -m bench $(BENCH) $(ARGS)

pins: test-packages $(if $(RUNLENS_BIN),,build)
	PYTHONPATH=tests $(PYTHON) scripts/pins.py

lint:
	@scripts/lint

format:
	@scripts/lint --format

clean:
	rm -rf build .mypy_cache .pytest_cache .ruff_cache
