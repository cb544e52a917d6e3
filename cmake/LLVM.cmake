# Provides LLVM 22's static libraries, which every native part links. What is built needs nothing
# of LLVM's folder afterwards. LLVM_DIR names an LLVM; otherwise one is found, or else fetched.
# LLVM_CONFIG=OFF skips the search.

# Installs conda-forge packages into the user's cache, once, and gives their prefix.
function(fetch_from_conda result name)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
  message(STATUS "Taking ${name} from conda-forge")
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -P
            "${PROJECT_SOURCE_DIR}/python/offloadkit/toolchains/prefix.py" ${name} ${ARGN}
    OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "Could not get ${name} from conda-forge, which takes py-rattler and a "
                        "network. To use your own LLVM 22, set LLVM_DIR, ZLIB_ARCHIVE and ZSTD_ARCHIVE.")
  endif()
  set(${result} "${prefix}" PARENT_SCOPE)
endfunction()

# An LLVM's CMake package cannot be unloaded, so llvm-config has to vouch for it beforehand.
function(check_llvm_config result program)
  execute_process(COMMAND "${program}" --version --has-rtti --link-static --libfiles irreader
                  OUTPUT_VARIABLE answer RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0 OR NOT answer MATCHES "^22\\.1\\.[^\n]*\nYES\n")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

set(compression_specs zlib zstd-static)
if(NOT LLVM_DIR AND DEFINED ENV{LLVM_DIR})
  set(LLVM_DIR "$ENV{LLVM_DIR}")
endif()
if(NOT LLVM_DIR)
  find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config VALIDATOR check_llvm_config)
  if(LLVM_CONFIG)
    execute_process(COMMAND "${LLVM_CONFIG}" --cmakedir
                    OUTPUT_VARIABLE LLVM_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
  else()
    fetch_from_conda(llvm_prefix llvm-22 llvmdev=22.1 ${compression_specs})
    set(LLVM_DIR "${llvm_prefix}/lib/cmake/llvm")
  endif()
endif()
find_package(LLVM 22.1 REQUIRED CONFIG)
message(STATUS "Using LLVM ${LLVM_VERSION} in ${LLVM_INSTALL_PREFIX}")
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})

# A distribution's archives of zlib and zstd need not be position-independent, so they are not used.
macro(find_compression_archives folder)
  find_library(ZLIB_ARCHIVE libz.a PATHS "${folder}" NO_DEFAULT_PATH)
  find_library(ZSTD_ARCHIVE libzstd.a PATHS "${folder}" NO_DEFAULT_PATH)
endmacro()
find_compression_archives("${LLVM_LIBRARY_DIR}")
if(NOT ZLIB_ARCHIVE OR NOT ZSTD_ARCHIVE)
  fetch_from_conda(compression_prefix compression ${compression_specs})
  find_compression_archives("${compression_prefix}/lib")
endif()
get_target_property(support_libraries LLVMSupport INTERFACE_LINK_LIBRARIES)
list(FILTER support_libraries EXCLUDE REGEX "^ZLIB::|^zstd::|libz3")
set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES
             ${support_libraries} "${ZLIB_ARCHIVE}" "${ZSTD_ARCHIVE}")

# Streaming decompression calls zstd itself, through the header that belongs to the archive.
cmake_path(GET ZSTD_ARCHIVE PARENT_PATH zstd_folder)
find_path(ZSTD_HEADERS zstd.h HINTS "${zstd_folder}/../include" REQUIRED)
include_directories(SYSTEM "${ZSTD_HEADERS}")
