set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# No -g by default: it nearly doubles the time to compile a file that includes ATen.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
if(STEMLOOP_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror>)
endif()
# GCC 12 sees overlapping copies in correct std::string code (GCC bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld STEMLOOP_HAS_LLD)
if(STEMLOOP_HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()
add_link_options(LINKER:--as-needed)

if(STEMLOOP_CUDA)
  # Fixed architectures, so that the machine that builds needs no GPU. "90" includes PTX.
  set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "GPU architectures")
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)  # Which does not know that nvcc has C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  add_compile_definitions(STEMLOOP_CUDA)
endif()
