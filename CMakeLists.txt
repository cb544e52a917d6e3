cmake_minimum_required(VERSION 3.25)
project(offloadkit LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(OFFLOADKIT_TESTS "Build the C++ tests" OFF)

include(cmake/LLVM.cmake)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections -Wl,--as-needed -Wl,--exclude-libs,ALL)
include_directories(cxx)

add_subdirectory(cxx)
if(OFFLOADKIT_TESTS)
  enable_testing()
  add_subdirectory(tests/cxx)
endif()
