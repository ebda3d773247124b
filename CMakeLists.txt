# Finds its dependencies and downloads nothing. `make` installs them and runs this.
cmake_minimum_required(VERSION 3.22)
project(Stemloop VERSION 0.1.0 LANGUAGES C CXX)

option(STEMLOOP_CUDA "Build the CUDA kernels; needs nvcc and a CUDA libtorch" OFF)
option(STEMLOOP_WERROR "Treat compiler warnings as errors" OFF)
option(STEMLOOP_TESTS "Build the tests and benchmarks" ON)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Compiler)
include(Dependencies)
include(Targets)

# Each library uses only those above it. The first group never links libtorch.
stemloop_library(core USES nlohmann_json::nlohmann_json Threads::Threads PRIVATELY xxHash::headers)
stemloop_library(io USES core PRIVATELY HTSlib::hts)
stemloop_library(cli USES io PRIVATELY CLI11::CLI11 Boost::program_options)
stemloop_library(seq USES io)
stemloop_library(mol USES seq gemmi::gemmi_cpp)
stemloop_library(score USES mol)
stemloop_library(data USES mol PRIVATELY parasail::parasail)
stemloop_library(report USES io PRIVATELY Boost::headers)
stemloop_library(weights USES io ZLIB::ZLIB)
stemloop_library(kernels)

stemloop_library(ops USES io kernels LibTorch::torch)
stemloop_library(nn USES ops weights)
stemloop_library(lm USES nn seq)
stemloop_library(fold USES nn mol data)
stemloop_library(train USES nn cli report PRIVATELY LibTorch::c10d)
# lib/pipeline joins the networks. It is three targets so that prediction links no training code.
stemloop_library(pipeline EXCEPT "/(lm|fold)_[^/]*$" USES fold lm)
stemloop_library(pipeline_lm FILES pipeline/lm_* USES lm train)
stemloop_library(pipeline_fold FILES pipeline/fold_* USES pipeline score train)

target_compile_definitions(cli PRIVATE STEMLOOP_VERSION="${PROJECT_VERSION}")
# Their inner loops need the vectoriser.
set_source_files_properties(lib/seq/a3m.cpp lib/seq/alignment_rows.cpp lib/lm/rotation.cpp
  PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
include(Kernels)

stemloop_tool(rna-import weights)
stemloop_tool(rna-msa-prep seq)
stemloop_tool(rna-tmscore score)
stemloop_tool(rna-data data)
stemloop_tool(rna-embed lm)
stemloop_tool(rna-fold-predict pipeline)
stemloop_tool(rna-lm-train pipeline_lm)
stemloop_tool(rna-fold-train pipeline_fold)

# The tools look for ../share/stemloop, in the build folder as after installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/share ${PROJECT_BINARY_DIR}/share/stemloop SYMBOLIC)
install(DIRECTORY share/ DESTINATION share/stemloop)
install(DIRECTORY man/ DESTINATION share/man/man1 FILES_MATCHING PATTERN *.1)
install(DIRECTORY man/ DESTINATION share/man/man5 FILES_MATCHING PATTERN *.5)
install(DIRECTORY docs/ DESTINATION share/doc/stemloop)
install(FILES COPYING DESTINATION share/doc/stemloop)

if(STEMLOOP_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
