// The containers that device images travel in. Each reader opens one layer: it hands every part to
// `visit`, decompressed and with what the layer says of it added to `label`. A part may be another
// container, and its bytes last only for the visit.
#pragma once

#include "image/elf.h"
#include "image/image.h"

namespace offloadkit {

using VisitPart = llvm::function_ref<llvm::Error(llvm::StringRef bytes, const Label &label)>;

/// A linker puts these containers of several objects end to end, so each of these readers takes the
/// first one off the front of `bytes`.
/// @{
llvm::Error take_fatbin(llvm::StringRef &bytes, const Label &label, VisitPart visit);
llvm::Error take_bundle(llvm::StringRef &bytes, const Label &label, VisitPart visit);
llvm::Error take_compressed_bundle(llvm::StringRef &bytes, const Label &label, VisitPart visit);
llvm::Error take_offload_binary(llvm::StringRef &bytes, const Label &label, VisitPart visit);
/// @}

/// A static library, or the archive that ocloc writes for several devices. The members of a thin
/// archive are found beside `path`.
llvm::Error open_archive(llvm::StringRef bytes, llvm::StringRef path, const Label &label,
                         VisitPart visit);

/// A host object, shared library or program.
llvm::Error open_host_elf(const Elf &elf, const Label &label, VisitPart visit);

/// A host object that was compiled with -flto.
llvm::Error open_host_bitcode(llvm::StringRef bytes, const Label &label, VisitPart visit);

/// Whether a host binary records that SYCL kernels went into it, whatever became of their images.
bool names_kernels(const Elf &elf);

/// Starts a bundle, and the name of a section that holds one entry of a bundle.
constexpr llvm::StringLiteral bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";

/// Visits the entry of a bundle with an id like "hip-amdgcn-amd-amdhsa--gfx90a", unless it is the
/// host's.
llvm::Error visit_bundle_entry(llvm::StringRef id, llvm::StringRef bytes, Label label,
                               VisitPart visit);

} // namespace offloadkit
