# What people type. CMakeLists.txt is the build itself; docs/install.md has the details.
define HELP
make            build the tools into $(BUILD)/bin
make example    fold a real RNA and score it, into $(BUILD)/example
make check      build everything and run the tests
make check-gpu  test and time the CUDA build on a GPU
make pack-gpu   pack that check into $(BUILD)/check-gpu.tar.xz, for an offline host
make lint       check formatting and run the linters
make bench      run the benchmarks
make weights    download and import published models; MODELS="NAME..." chooses them
make install    copy the tools, models and manual under PREFIX ($(PREFIX))
make clean      remove $(BUILD), but keep the dependencies in .deps

These are remembered until they are given again, or until make clean:
CUDA=1          build for NVIDIA GPUs too (needs nvcc, but no GPU)
DEPS=system     install nothing; use the libraries on CMAKE_PREFIX_PATH, such as loaded modules
WERROR=1        treat compiler warnings as errors
CMAKE_FLAGS=... further options for CMake

JOBS=N limits the build to N cores ($(JOBS) here), and BUILD=DIR moves it.
endef

BUILD ?= build
PREFIX ?= $(HOME)/.local
# nproc obeys OMP_NUM_THREADS, which clusters often set to 1. A compiler needs up to 1.5 GB.
JOBS ?= $(shell awk -v cpus="$$(env -u OMP_NUM_THREADS nproc)" \
  '/MemAvailable/ { fit = int($$2 / 1500000) + 1; print fit < cpus ? fit : cpus }' /proc/meminfo)
JOBS := $(JOBS)
export BUILD JOBS
export PATH := $(CURDIR)/.deps/tools/bin:$(PATH)

# Remembered, so that `make install` after `make CUDA=1` does not quietly drop the GPU.
-include $(BUILD)/settings.mk
settings := CUDA DEPS WERROR CMAKE_FLAGS
switch = $(if $(filter 1,$1),ON,OFF)
paths := $(if $(filter system,$(DEPS)),,.deps/$(if $(filter 1,$(CUDA)),cuda,cpu).paths)
build := cmake --build $(BUILD) --parallel $(JOBS) --target

.PHONY: all example check check-gpu pack-gpu lint bench weights install clean help configure
.NOTPARALLEL:

all: configure
	@$(build) tools

example: configure
	@$(build) rna-embed rna-msa-prep rna-fold-predict rna-tmscore
	@examples/run.sh $(BUILD)/bin $(BUILD)/example

check: configure
	@$(build) all
	@cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure --no-tests=error

gpu_programs := rna-fold-predict rna-import test_ops parity seeded_weights measure profile_kernels
check-gpu pack-gpu:
	@$(MAKE) --no-print-directory CUDA=1 configure
	@$(build) $(gpu_programs)
	@test/bench/$@ $(if $(filter pack-gpu,$@),$(gpu_programs))

lint: configure
	@scripts/lint

bench: configure
	@$(build) tools benchmarks
	@test/bench/run

weights: configure
	@$(build) rna-import
	@scripts/fetch-weights $(BUILD)/bin $(MODELS)

install: all
	@cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	if [ -e $(BUILD)/CMakeCache.txt ] || [ -e $(BUILD)/settings.mk ]; then rm -r $(BUILD); fi

help:
	@$(info $(HELP)):

.deps/%.paths: scripts/dependencies
	@scripts/dependencies $*

# CMake caches what it found, so other settings or dependencies start from an empty cache.
configure: $(paths)
	@mkdir -p $(BUILD)
	@printf '%s\n' $(foreach name,$(settings),'$(name) ?= $($(name))') \
	  '# $(if $(paths),$(shell cat $(paths)))' >$(BUILD)/settings.new
	@cmp -s $(BUILD)/settings.new $(BUILD)/settings.mk && [ -e $(BUILD)/compile_commands.json ] || { \
	  rm -f $(BUILD)/CMakeCache.txt $(BUILD)/compile_commands.json && \
	  cmake -S . -B $(BUILD) --log-level WARNING $(if $(shell PATH='$(PATH)'; command -v ninja),-G Ninja) \
	    $(if $(paths),-DCMAKE_PREFIX_PATH="$$(cat $(paths))") \
	    -DSTEMLOOP_CUDA=$(call switch,$(CUDA)) -DSTEMLOOP_WERROR=$(call switch,$(WERROR)) \
	    $(CMAKE_FLAGS); }
	@mv $(BUILD)/settings.new $(BUILD)/settings.mk
