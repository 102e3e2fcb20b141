# A thin front for CMakePresets.json. Each target first installs the Debian or Ubuntu packages that it
# lacks; with INSTALL_PACKAGES=no it uses whatever CMake finds instead.

INSTALL_PACKAGES ?= yes
PREFIX ?= /usr/local
# The system's Python, which is the one that sees the distribution's pytest.
PYTHON ?= /usr/bin/python3

# By default Open MPI refuses to run as root, or with more ranks than cores (PRTE_ is for version 5).
export OMPI_ALLOW_RUN_AS_ROOT := 1
export OMPI_ALLOW_RUN_AS_ROOT_CONFIRM := 1
export OMPI_MCA_rmaps_base_oversubscribe ?= 1
export PRTE_MCA_rmaps_default_mapping_policy ?= :oversubscribe

# $(call install,GROUPS)
install = $(if $(filter no,$(INSTALL_PACKAGES)),,@scripts/install-packages $(1))

# $(call build,PRESET,TARGETS) configures every time, so that CMake sees packages installed since.
define build
@cmake --preset $(1) >/dev/null
cmake --build --preset $(1) --target $(2)
endef

# A source archive has the viewer built, and needs no Node.js.
in_archive := $(wildcard ui/prebuilt)

.PHONY: all install package archive demo test test-packages test-clusters test-sanitize test-threads fuzz lint format bench clean
.NOTPARALLEL:

all:
	$(call install,build)
	$(call build,default,all)

install: all
	cmake --install build --prefix "$(PREFIX)"

package:
	$(call install,build package)
	$(call build,default,package $(if $(in_archive),,source_archive))

archive:
	$(call install,build)
	$(PYTHON) scripts/binary-archive build-archive

demo: all
	rm -rf build/heat.trace
	build/bin/rankscope record -o build/heat.trace -- build/mpirun -n 2 build/examples/heat
	build/bin/rankscope report build/heat.trace
	@echo; echo "To see this run in a browser: build/bin/rankscope view build/heat.trace"

test:
	$(call install,build test package)
	$(call build,default,all tests)
	ctest --preset default
	RANKSCOPE_BUILD="$(CURDIR)/build" $(PYTHON) -m pytest tests/e2e
	$(if $(in_archive),,RANKSCOPE_BUILD="$(CURDIR)/build" npm --prefix ui test)

test-packages:
	$(call install,build test package)
	$(call build,default,all source_archive)
	RANKSCOPE_BUILD="$(CURDIR)/build" $(PYTHON) -m pytest tests/e2e/from_source.py

test-clusters: archive
	$(call install,test clusters)
	scripts/install-mpis build-archive/mpis
	PYTHON=$(PYTHON) scripts/test-clusters "$$(ls -t build-archive/rankscope-*.tar.gz | head -n 1)" build-archive/mpis

test-sanitize: export UBSAN_OPTIONS ?= halt_on_error=1:print_stacktrace=1
test-sanitize:
	$(call install,build test package)
	$(call build,sanitize,all tests)
	ctest --preset sanitize
	RANKSCOPE_BUILD="$(CURDIR)/build-sanitize" $(PYTHON) -m pytest tests/e2e

# Those that give the program's threads the most to do.
threaded_tests := $(patsubst %,tests/e2e/test_%.py,index server otf2 saved mesh_inputs states paraver)
test-threads: export TSAN_OPTIONS ?= halt_on_error=1
test-threads:
	$(call install,build test package)
	$(call build,threads,all tests)
	build-threads/tests/unit_tests --gtest_brief=1
	RANKSCOPE_BUILD="$(CURDIR)/build-threads" $(PYTHON) -m pytest $(threaded_tests)

FUZZ_SECONDS ?= 120
fuzz:
	$(call install,build test fuzz)
	$(call build,fuzz,tests)
	scripts/fuzz $(FUZZ_SECONDS)

# clang-tidy needs the generated sources and the test libraries' headers. FILES="a.cpp b.py" lints only those.
lint:
	$(call install,build test lint)
	$(call build,default,all)
	$(PYTHON) scripts/lint $(FILES)

format:
	$(call install,lint)
	$(PYTHON) scripts/lint --format $(FILES)

# BENCH_FLAGS="--quick --only overhead" is passed to the runner.
bench:
	$(call install,build bench)
	$(call build,default,all bench)
	$(PYTHON) bench/run.py $(BENCH_FLAGS)

clean:
	rm -rf build build-archive build-sanitize build-threads build-fuzz
