# Defines HTSlib::hts. HTSlib ships no CMake package.
find_path(HTSlib_INCLUDE_DIR htslib/bgzf.h)
find_library(HTSlib_LIBRARY hts)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(HTSlib REQUIRED_VARS HTSlib_LIBRARY HTSlib_INCLUDE_DIR)

add_library(HTSlib::hts INTERFACE IMPORTED)
target_include_directories(HTSlib::hts INTERFACE ${HTSlib_INCLUDE_DIR})
target_link_libraries(HTSlib::hts INTERFACE ${HTSlib_LIBRARY})
if(HTSlib_LIBRARY MATCHES "\\.a$")
  # An archive does not record which of these it was built with. Their own archives come first,
  # because loading them would be an eighth of a small tool's time.
  foreach(codec htscodecs deflate lzma bz2 z)
    find_library(HTSlib_${codec}_LIBRARY NAMES lib${codec}.a ${codec})
    if(HTSlib_${codec}_LIBRARY)
      target_link_libraries(HTSlib::hts INTERFACE ${HTSlib_${codec}_LIBRARY})
    endif()
  endforeach()
  target_link_libraries(HTSlib::hts INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)
endif()
