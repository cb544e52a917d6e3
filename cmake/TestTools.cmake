# Ships the programs of LLVM that RUN lines call. A copy has to work once that LLVM is gone, so one
# that needs LLVM's shared libraries, or the solver that distributions link in, is passed over.
function(check_stands_alone result program)
  file(STRINGS "${program}" needs REGEX "^lib(LLVM|z3).*\\.so" LIMIT_COUNT 1)
  if(needs)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(FILECHECK FileCheck NO_DEFAULT_PATH VALIDATOR check_stands_alone
             PATHS "${LLVM_INSTALL_PREFIX}/libexec/llvm" "${LLVM_TOOLS_BINARY_DIR}")
if(NOT FILECHECK)
  fetch_from_conda(tools_prefix llvm-22 llvmdev=22.1 ${compression_specs})
  find_program(FILECHECK FileCheck NO_DEFAULT_PATH PATHS "${tools_prefix}/libexec/llvm" REQUIRED)
endif()

cmake_path(GET FILECHECK PARENT_PATH tools_folder)
set(test_tools FileCheck count not split-file)
list(TRANSFORM test_tools PREPEND "${tools_folder}/")
install(PROGRAMS ${test_tools} DESTINATION offloadkit/libexec)
