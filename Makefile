# The everyday commands. CMake does the building; CONTRIBUTING.md says what each target is for.
.PHONY: build run install uninstall package image release test test-arm64 sanitize thread fuzz soak bench pins lint format clean
.PHONY: static shipped test-shipped set-up-and-build test-packages
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

# Debian's own, which sees the packages that scripts/setup installs.
PYTHON ?= /usr/bin/python3
# One job a core: more only take memory.
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
PACKAGE_DIR ?= build/packages
NATIVE := $(shell dpkg --print-architecture 2>/dev/null)
ARCH ?= $(NATIVE)
CROSS = $(filter-out $(NATIVE),$(ARCH))
STATIC_BUILD = build$(if $(CROSS),/$(ARCH))
STATIC = $(STATIC_BUILD)/static/runlens
# Tuning runs the program, so a cross-build goes without.
SHIPPED = $(if $(CROSS),$(STATIC),build/tuned/runlens)
# The tests mostly wait, and each lab has a worker to itself.
PYTEST = $(PYTHON) -m pytest -n 4 --dist loadgroup --durations 10
CTEST = ctest --output-on-failure --no-tests=error -j $(JOBS)
SERVER_TESTS = $(foreach name,serve* history* openrl changes faults teams,$(wildcard tests/*/test_$(name).py))
CORE_TESTS = $(foreach name,runs truth why_failed why_waiting fit logs files support_files history serve serve_tls \
  kubeconfig,tests/cli/test_$(name).py)
configure = cmake --preset $(1) $(2) --log-level=WARNING >/dev/null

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
install: $(if $(RUNLENS_BIN),,set-up-and-build)
package image: $(if $(RUNLENS_BIN),,shipped)

install:
	@scripts/install "$(or $(RUNLENS_BIN),build/runlens)" "$(PREFIX)" "$(DESTDIR)"

uninstall:
	@scripts/install --remove "$(PREFIX)" "$(DESTDIR)"

static:
	@scripts/setup build package $(if $(CROSS),package-$(ARCH))
	@root=$$(scripts/packaging/static-libraries $(ARCH)) && \
	  $(call configure,$(or $(CROSS),release),-DRUNLENS_STATIC_ROOT="$$root" $(if $(CROSS),-DCMAKE_PREFIX_PATH="$$root/usr"))
	@ninja -C $(STATIC_BUILD) -j $(JOBS) runlens_static

shipped: static
	@$(if $(CROSS),,ninja -C build -j $(JOBS) runlens_tuned)

package:
	@scripts/setup package
	@scripts/packaging/package "$(or $(RUNLENS_BIN),$(SHIPPED))" $(ARCH) "$(PACKAGE_DIR)"

image:
	@scripts/setup package
	@scripts/packaging/image "$(or $(RUNLENS_BIN),$(SHIPPED))" $(ARCH) "$(PACKAGE_DIR)"

release:
	@for arch in amd64 arm64; do $(MAKE) package image ARCH=$$arch || exit; done
	@scripts/packaging/sources "$(PACKAGE_DIR)"

test-packages:
	@scripts/setup build test
	@if [ "$$(id -u)" = 0 ] && command -v micromamba >/dev/null; then scripts/setup lab; fi

test: test-packages static
	ninja -C build -j $(JOBS) runlens unit_tests
	$(CTEST) --test-dir build
	RUNLENS_BIN=$(or $(RUNLENS_BIN),$(STATIC)) $(PYTEST) $(ARGS)

test-shipped: shipped
	@$(MAKE) test RUNLENS_BIN=$(SHIPPED)

# Under qemu-user, a process cannot learn why it failed to start another.
test-arm64: test-packages
	@$(MAKE) static ARCH=arm64
	RUNLENS_BIN=tests/harness/runlens-arm64 $(PYTEST) $(CORE_TESTS) -k "not survive_shuffling and not missing_plugin" $(ARGS)

sanitize:
	@scripts/setup build test sanitize
	@$(call configure,sanitize)
	ninja -C build/sanitize -j $(JOBS) runlens unit_tests
	$(CTEST) --test-dir build/sanitize
	RUNLENS_BIN=build/sanitize/runlens $(PYTEST) tests/cli -k "not survive_shuffling" $(ARGS)

# g++ 12's runtime cannot start under the wider address randomization of recent kernels.
thread: test-packages
	@$(call configure,thread)
	ninja -C build/thread -j $(JOBS) runlens unit_tests
	setarch -R $(CTEST) --test-dir build/thread
	RUNLENS_BIN=build/thread/runlens setarch -R $(PYTEST) $(SERVER_TESTS) $(ARGS)

fuzz:
	@scripts/setup build sanitize
	@$(call configure,fuzz)
	ninja -C build/fuzz -j $(JOBS) runlens_fuzz
	scripts/fuzz $(ARGS)

soak: test-packages build
	$(PYTHON) -m pytest -m soak $(ARGS)

# On the program as users get it: unpacked from the tarball.
bench: test-packages
	@scripts/setup bench
ifndef RUNLENS_BIN
	@rm -rf build/unpacked && $(MAKE) package PACKAGE_DIR=build/unpacked
	@tar -xzf build/unpacked/runlens-*.tar.gz -C build/unpacked --strip-components=1
endif
	RUNLENS_BIN=$(or $(RUNLENS_BIN),build/unpacked/bin/runlens) PYTHONPATH=tests $(PYTHON) -m bench $(BENCH) $(ARGS)

pins: test-packages $(if $(RUNLENS_BIN),,build)
	PYTHONPATH=tests $(PYTHON) scripts/pins.py

lint:
	@scripts/lint

format:
	@scripts/lint --format

clean:
	rm -rf build .mypy_cache .pytest_cache .ruff_cache
