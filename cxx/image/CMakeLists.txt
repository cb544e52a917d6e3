add_library(offloadkit_image STATIC
  compression.cpp
  containers/archive.cpp
  containers/bundle.cpp
  containers/fatbin.cpp
  containers/host.cpp
  containers/offload_binary.cpp
  elf.cpp
  find.cpp
  formats/bitcode.cpp
  formats/cpu.cpp
  formats/cubin.cpp
  formats/hsaco.cpp
  formats/ptx.cpp
  formats/spirv.cpp
  formats/zebin.cpp
  image.cpp
  lint.cpp
  module.cpp
  places.cpp
  supplied.cpp
)
target_link_libraries(offloadkit_image PUBLIC offloadkit_plan LLVMAsmParser LLVMBitReader LLVMObject)
# Every file includes the same heavy headers of LLVM, so they are compiled as one.
set_target_properties(offloadkit_image PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(offloadkit-image main.cpp)
target_link_libraries(offloadkit-image PRIVATE offloadkit_image)
install(TARGETS offloadkit-image DESTINATION offloadkit/libexec)
