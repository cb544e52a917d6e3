# Finds LLVM 22, whose static libraries every native part links.
find_package(LLVM 22.1 REQUIRED CONFIG)
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})
