// Finds the device images in a file, through any nesting of the containers that compilers use.
#pragma once

#include "image/image.h"

#include <llvm/Support/MemoryBufferRef.h>

namespace offloadkit {

constexpr unsigned max_nesting = 8;

/// Receives an image and its decompressed bytes, which last only for the call.
using VisitImage = llvm::function_ref<llvm::Error(const Image &image, llvm::StringRef bytes)>;

struct HostFacts {
  bool names_kernels = false; ///< Kernels went into the binary, even if no image holds them.
};

/// Visits the images of an object, archive, library, program, container or bare image, in the order
/// of the file. One that is too new is visited as not checked. Damage anywhere is an error, after
/// which the images visited so far are not the whole list. LLVM's readers may abort instead.
llvm::Expected<HostFacts> find_images(llvm::MemoryBufferRef file, Detail detail, VisitImage visit);

} // namespace offloadkit
