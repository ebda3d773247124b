# lib/kernels/simd/ is built once for each instruction set, and chosen at run time.
function(stemloop_instruction_set name)
  add_library(kernels_${name} OBJECT lib/kernels/simd/table.cpp)
  target_include_directories(kernels_${name} PRIVATE lib)
  target_compile_definitions(kernels_${name} PRIVATE
    STEMLOOP_ISA=${name} STEMLOOP_ISA_NAME="${name}" STEMLOOP_ISA_TABLE=${name}_kernels)
  target_compile_options(kernels_${name} PRIVATE
    -O3 -fno-math-errno -fno-trapping-math -ffp-contract=fast ${ARGN})
  target_sources(kernels PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

stemloop_instruction_set(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  stemloop_instruction_set(avx2 -mavx2 -mfma)
  stemloop_instruction_set(avx512 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl
    -mprefer-vector-width=512)
endif()

if(STEMLOOP_CUDA)
  file(GLOB cuda_kernels CONFIGURE_DEPENDS lib/kernels/*.cu)
  target_sources(kernels PRIVATE ${cuda_kernels})
  target_link_libraries(kernels PUBLIC CUDA::cudart)
endif()
