# Defines LibTorch::torch from any folder with include/ATen and lib/libtorch_cpu.so: a conda
# environment, site-packages/torch or an unpacked libtorch. Set LibTorch_ROOT to choose one.
# Torch's own CMake package is not used: it probes for a GPU and adds flags to the whole project.
find_library(LibTorch_CPU_LIBRARY torch_cpu)
cmake_path(GET LibTorch_CPU_LIBRARY PARENT_PATH torch_folder)
find_library(LibTorch_C10_LIBRARY c10 PATHS ${torch_folder} NO_DEFAULT_PATH)
find_path(LibTorch_INCLUDE_DIR ATen/ATen.h HINTS ${torch_folder}/../include NO_CMAKE_PATH)
set(torch_libraries LibTorch_CPU_LIBRARY LibTorch_C10_LIBRARY)
if(STEMLOOP_CUDA)
  find_library(LibTorch_CUDA_LIBRARY torch_cuda PATHS ${torch_folder} NO_DEFAULT_PATH)
  find_library(LibTorch_C10_CUDA_LIBRARY c10_cuda PATHS ${torch_folder} NO_DEFAULT_PATH)
  list(APPEND torch_libraries LibTorch_CUDA_LIBRARY LibTorch_C10_CUDA_LIBRARY)
endif()
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch REQUIRED_VARS ${torch_libraries} LibTorch_INCLUDE_DIR)
set(LibTorch_RUNTIME_FOLDERS ${torch_folder})

add_library(LibTorch::torch INTERFACE IMPORTED)
target_include_directories(LibTorch::torch INTERFACE
  ${LibTorch_INCLUDE_DIR} ${LibTorch_INCLUDE_DIR}/torch/csrc/api/include)
# libtorch is built with NDEBUG, which changes the layout of some classes in its headers.
target_compile_definitions(LibTorch::torch INTERFACE NDEBUG)
# at::parallel_for is inlined into our code, and runs on one thread unless that code has OpenMP.
target_compile_options(LibTorch::torch INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fopenmp>)
target_link_options(LibTorch::torch INTERFACE -fopenmp)
target_link_libraries(LibTorch::torch INTERFACE ${LibTorch_CPU_LIBRARY} ${LibTorch_C10_LIBRARY})
if(STEMLOOP_CUDA)
  # libtorch_cuda registers its operators when loaded; no symbol of ours would keep it linked.
  target_link_libraries(LibTorch::torch INTERFACE
    "-Wl,--push-state,--no-as-needed,${LibTorch_CUDA_LIBRARY},--pop-state"
    ${LibTorch_C10_CUDA_LIBRARY} CUDA::cudart)
  # PyPI's own CUDA runtime, for nodes that have a driver but no toolkit.
  list(APPEND LibTorch_RUNTIME_FOLDERS ${torch_folder}/../../nvidia/cu13/lib)
endif()

# c10d's process groups are inside libtorch, but their headers include Gloo's and NCCL's, which
# libtorch does not ship. Without them training runs in one process only.
add_library(LibTorch::c10d INTERFACE IMPORTED)
macro(libtorch_process_group name header)
  find_path(LibTorch_${name}_INCLUDE_DIR ${header} ${ARGN})
  if(LibTorch_${name}_INCLUDE_DIR)
    target_compile_definitions(LibTorch::c10d INTERFACE USE_C10D_${name})
    # Not as a system folder, or another nccl.h in the CUDA toolkit would come first.
    target_compile_options(LibTorch::c10d INTERFACE -I${LibTorch_${name}_INCLUDE_DIR})
  else()
    message(WARNING "No ${header}: training in several processes will not have ${name}")
  endif()
endmacro()
libtorch_process_group(GLOO gloo/algorithm.h)
if(STEMLOOP_CUDA)
  # NCCL's options are laid out by its version, so the header must be that of libtorch's own copy.
  libtorch_process_group(NCCL nccl.h HINTS ${torch_folder}/../../nvidia/nccl/include NO_CMAKE_PATH)
endif()
