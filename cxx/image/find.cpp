#include "image/find.h"

#include "image/compression.h"
#include "image/containers/containers.h"
#include "image/formats/formats.h"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Support/Alignment.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace llvm;

namespace offloadkit {
namespace {

constexpr StringLiteral zstd_magic = "\x28\xb5\x2f\xfd";

using TakeContainer = Error (*)(StringRef &, const Label &, VisitPart);

TakeContainer container_at(StringRef bytes) {
  switch (identify_magic(bytes)) {
  case file_magic::cuda_fatbinary:
    return take_fatbin;
  case file_magic::offload_bundle:
    return take_bundle;
  case file_magic::offload_bundle_compressed:
    return take_compressed_bundle;
  case file_magic::offload_binary:
    return take_offload_binary;
  default:
    return nullptr;
  }
}

/// IR that awaits the device link becomes what its target implies.
Codegen codegen_of_ir(const Label &label) {
  return label.linked || label.target == "spir64" ? Codegen::Jit : Codegen::Aot;
}

class Finder {
public:
  Finder(StringRef path, Detail detail, VisitImage visit)
      : path_(path), detail_(detail), visit_(visit) {}

  HostFacts facts;

  Error operator()(StringRef bytes, const Label &label) {
    SaveAndRestore nested(depth_, depth_ + 1);
    if (depth_ > max_nesting)
      return damaged("containers are nested more than " + Twine(max_nesting) + " deep");
    if (Error error = count_against_parent(bytes))
      return error;
    Parent self{bytes, bytes.size()};
    SaveAndRestore opened(parent_, &self);
    // LLVM's readers cast the bytes to their structures, and archives align to 2.
    std::unique_ptr<MemoryBuffer> aligned;
    if (!isAddrAligned(Align(8), bytes.data())) {
      aligned = MemoryBuffer::getMemBufferCopy(bytes);
      self.bytes = bytes = aligned->getBuffer();
    }
    Image unread{.label = label, .format = "unknown"};
    if (Error error = catch_too_new(open(bytes, label), unread.not_checked))
      return error;
    return unread.not_checked.empty() ? Error::success() : visit_(unread, bytes);
  }

private:
  struct Parent {
    StringRef bytes;
    size_t unvisited;
  };

  /// Parts that overlap could make a small file take for ever.
  Error count_against_parent(StringRef part) {
    if (!parent_ || std::less()(part.begin(), parent_->bytes.begin()) ||
        std::less()(parent_->bytes.end(), part.end()))
      return Error::success();
    if (part.size() > parent_->unvisited)
      return damaged("the parts of a container overlap");
    parent_->unvisited -= part.size();
    return Error::success();
  }

  Error open(StringRef bytes, const Label &label) {
    if (container_at(bytes))
      return open_containers(bytes, label);
    if (bytes.starts_with(ELF::ElfMagic))
      return open_elf(bytes, label);
    if (bytes.starts_with(zstd_magic)) {
      auto inner = decompress_frame(bytes);
      return inner ? (*this)(*inner, label) : inner.takeError();
    }
    switch (identify_magic(bytes)) {
    case file_magic::archive:
      return open_archive(bytes, path_, label, *this);
    case file_magic::bitcode:
      return open_bitcode(bytes, label);
    case file_magic::spirv_object:
      return read(read_spirv, bytes, bytes, {label, "spirv", Codegen::Jit});
    default:
      break;
    }
    if (StringRef text = bytes.rtrim('\0'); is_ptx(text))
      return read(read_ptx, text, text, {label, "ptx", Codegen::Jit});
    if (label.target.empty())
      return damaged("not an object, archive, library, program or device image");
    // No format starts with a run of one byte, but an overwritten image does.
    if (all_equal(bytes.take_front(4)))
      return damaged("an image for " + label.target + " is empty or has been overwritten");
    return too_new("unknown format");
  }

  Error open_containers(StringRef bytes, const Label &label) {
    for (; !bytes.empty(); bytes = bytes.ltrim('\0')) {
      TakeContainer take = container_at(bytes);
      if (!take)
        return damaged("a container of images is followed by " + Twine(bytes.size()) +
                       " bytes that are not one");
      if (Error error = take(bytes, label, *this))
        return error;
    }
    return Error::success();
  }

  Error open_elf(StringRef bytes, const Label &label) {
    auto elf = Elf::open(bytes);
    if (!elf)
      return elf.takeError();
    switch (elf->header().e_machine) {
    case ELF::EM_CUDA:
      return read(read_cubin, *elf, bytes, {label, "cubin", Codegen::Aot});
    case ELF::EM_AMDGPU:
      return read(read_hsaco, *elf, bytes, {label, "hsaco", Codegen::Aot});
    case ELF::EM_INTELGT:
      return read(read_zebin, *elf, bytes, {label, "zebin", Codegen::Aot});
    default:
      break;
    }
    if (elf->header().e_type == opencl_executable ||
        (!label.target.empty() && !is_device_target(label.target)))
      return read(read_cpu_binary, *elf, bytes, {label, "elf", Codegen::Aot});
    if (!label.target.empty() && !elf->section(".tgtimg"))
      return too_new("ELF file for machine " + Twine(elf->header().e_machine));
    facts.names_kernels |= names_kernels(*elf);
    return open_host_elf(*elf, label, *this);
  }

  Error open_bitcode(StringRef bytes, Label label) {
    std::string triple;
    // If this fails, so does reading the module, which can tell why.
    consumeError(getBitcodeTargetTriple(MemoryBufferRef(bytes, "")).moveInto(triple));
    if (is_device_target(target_of(triple)))
      label.target = target_of(triple);
    if (label.target.empty())
      return open_host_bitcode(bytes, label, *this);
    return read(read_bitcode, bytes, bytes, {label, "bitcode", codegen_of_ir(label)});
  }

  template <typename Reader, typename Input>
  Error read(Reader reader, const Input &input, StringRef bytes, Image image) {
    if (Error error = catch_too_new(reader(input, detail_, image), image.not_checked))
      return error;
    if (detail_ == Detail::Archs || !image.not_checked.empty())
      image.kernels.clear();
    return visit_(image, bytes);
  }

  StringRef path_;
  Detail detail_;
  VisitImage visit_;
  unsigned depth_ = 0;
  Parent *parent_ = nullptr;
};

} // namespace

Expected<HostFacts> find_images(MemoryBufferRef file, Detail detail, VisitImage visit) {
  Finder finder(file.getBufferIdentifier(), detail, visit);
  if (Error error = finder(file.getBuffer(), {}))
    return error;
  return finder.facts;
}

} // namespace offloadkit
