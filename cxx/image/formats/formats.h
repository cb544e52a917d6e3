// The formats of device images. Each reader corrects the label of `image` by what the image says of
// itself and, if asked, lists the kernels. What it has learnt stays in `image` when it fails.
#pragma once

#include "image/elf.h"
#include "image/image.h"

namespace offloadkit {

llvm::Error read_cubin(const Elf &elf, Detail detail, Image &image);
llvm::Error read_hsaco(const Elf &elf, Detail detail, Image &image);
llvm::Error read_zebin(const Elf &elf, Detail detail, Image &image);

/// Code for a CPU as the device: opencl-aot's output, or an OpenMP offload library.
llvm::Error read_cpu_binary(const Elf &elf, Detail detail, Image &image);

llvm::Error read_bitcode(llvm::StringRef bytes, Detail detail, Image &image);
llvm::Error read_ptx(llvm::StringRef text, Detail detail, Image &image);
llvm::Error read_spirv(llvm::StringRef bytes, Detail detail, Image &image);

bool is_ptx(llvm::StringRef text);

/// The ELF type of a program binary from Intel's OpenCL compilers.
constexpr uint16_t opencl_executable = 0xff04;

} // namespace offloadkit
