# lib/kernels/simd/table.cpp, built for one instruction set. lib/kernels/cpu.cpp chooses among them
# at run time, so the flags here must match the CPU features that it tests.
function(stemloop_instruction_set name)
  add_library(kernels_${name} OBJECT lib/kernels/simd/table.cpp)
  target_include_directories(kernels_${name} PRIVATE lib)
  target_compile_definitions(kernels_${name} PRIVATE
    STEMLOOP_ISA=${name} STEMLOOP_ISA_NAME="${name}" STEMLOOP_ISA_TABLE=${name}_kernels)
  target_compile_options(kernels_${name} PRIVATE
    -O3 -fno-math-errno -fno-trapping-math -ffp-contract=fast -fopenmp-simd ${ARGN})
  target_sources(kernels PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

stemloop_instruction_set(portable)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  stemloop_instruction_set(avx2 -mavx2 -mfma)
  stemloop_instruction_set(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
endif()

if(STEMLOOP_CUDA)
  file(GLOB cuda_kernels CONFIGURE_DEPENDS lib/kernels/*.cu)
  target_sources(kernels PRIVATE ${cuda_kernels})
  target_link_libraries(kernels PUBLIC CUDA::cudart)
endif()
