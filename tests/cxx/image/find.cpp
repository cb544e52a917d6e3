// Containers that are built here byte by byte, for the damage and the versions that no compiler
// writes. Real binaries are read in the Python tests.
#include "image/find.h"
#include "image/compression.h"

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/OffloadBinary.h>
#include <llvm/Object/OffloadBundle.h>
#include <llvm/Support/Endian.h>

namespace offloadkit {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::StartsWith;

std::string ptx() { return ".version 8.0\n.target sm_80\n.visible .entry fill() { ret; }\n"; }

std::string number(uint64_t value, size_t size) {
  std::string bytes(8, '\0');
  llvm::support::endian::write64le(bytes.data(), value);
  return bytes.substr(0, size);
}

std::string fatbin(const std::string &payload, uint64_t flags = 0, uint64_t full_size = 0) {
  std::string entry = number(1, 4) + number(64, 4) + number(payload.size(), 8) +
                      number(payload.size(), 8) + number(0, 4) + number(80, 4) + number(0, 8) +
                      number(flags, 8) + number(0, 8) + number(full_size, 8) + payload;
  return "\x50\xed\x55\xba" + number(1, 2) + number(16, 2) + number(entry.size(), 8) + entry;
}

/// Every entry points at the same payload.
std::string bundle(const std::string &payload, size_t entries = 1) {
  std::string id = "hip-amdgcn-amd-amdhsa--gfx11-generic";
  std::string bytes = "__CLANG_OFFLOAD_BUNDLE__" + number(entries, 8);
  size_t offset = bytes.size() + entries * (24 + id.size());
  for (size_t entry = 0; entry < entries; ++entry)
    bytes += number(offset, 8) + number(payload.size(), 8) + number(id.size(), 8) + id;
  return bytes + payload;
}

std::string compressed(const std::string &bytes, uint16_t version,
                       llvm::compression::Format format) {
  auto input = llvm::MemoryBuffer::getMemBuffer(bytes);
  return cantFail(llvm::object::CompressedOffloadBundle::compress(format, *input, version))
      ->getBuffer()
      .str();
}

std::string offload_binary(const std::string &payload) {
  llvm::object::OffloadBinary::OffloadingImage image;
  image.StringData["triple"] = "nvptx64-nvidia-cuda";
  image.Image = llvm::MemoryBuffer::getMemBuffer(payload);
  return llvm::object::OffloadBinary::write(image).str().str();
}

std::string spirv(uint32_t version) {
  return number(0x07230203, 4) + number(version, 4) + std::string(12, '\0') + number(0x5000f, 4) +
         number(6, 8) + "fill\0\0\0\0"s + number(0x10036, 4) + number(0x10038, 4);
}

/// A line for each image, or the error.
std::string listing(const std::string &bytes) {
  std::string lines;
  auto facts = find_images({bytes, ""}, Detail::Kernels, [&](const Image &image, llvm::StringRef) {
    lines += image.label.target + ":" + image.label.arch;
    for (const Kernel &kernel : image.kernels)
      lines += " " + kernel.name;
    lines += (image.not_checked.empty() ? "" : " not checked: " + image.not_checked) + "\n";
    return llvm::Error::success();
  });
  return facts ? lines : "error: " + toString(facts.takeError());
}

std::string patched(std::string bytes, size_t offset, const std::string &patch) {
  return bytes.replace(offset, patch.size(), patch);
}

TEST(FindImages, ReadsContainersThatALinkerPutEndToEnd) {
  EXPECT_EQ(listing(fatbin(ptx()) + "\0\0\0"s + bundle(ptx()) + offload_binary(ptx())),
            "nvptx:sm_80 fill\nnvptx:sm_80 fill\nnvptx:sm_80 fill\n");
}

TEST(FindImages, ReadsEachVersionAndMethodOfCompressedBundles) {
  using llvm::compression::Format;
  EXPECT_EQ(listing(compressed(bundle(ptx()), 2, Format::Zlib) +
                    compressed(bundle(spirv(0x10400)), 3, Format::Zstd)),
            "nvptx:sm_80 fill\namdgcn:gfx11-generic fill\n");
}

TEST(FindImages, RefusesEveryTruncation) {
  for (const std::string &whole : {fatbin(ptx()), bundle(ptx()), offload_binary(ptx()),
                                   compressed(bundle(ptx()), 3, llvm::compression::Format::Zstd)})
    for (size_t size = 0; size < whole.size(); ++size)
      EXPECT_THAT(listing(whole.substr(0, size)), StartsWith("error: ")) << size;
}

TEST(FindImages, RefusesImagesThatAreCutShort) {
  EXPECT_EQ(listing(ptx().substr(0, ptx().size() - 3)), "error: the PTX is cut short");
  EXPECT_EQ(listing(spirv(0x10400).substr(0, 44)), "error: the SPIR-V is cut short");
}

TEST(FindImages, RefusesDamageAfterAGoodContainer) {
  EXPECT_THAT(listing(fatbin(ptx()) + patched(fatbin(ptx()), 0, "XX")),
              HasSubstr("bytes that are not one"));
}

TEST(FindImages, RefusesAnOverwrittenImage) {
  EXPECT_THAT(listing(fatbin(std::string(64, '\xff'))), HasSubstr("has been overwritten"));
}

TEST(FindImages, RefusesAnOffloadBinaryWhoseStringsLieOutside) {
  constexpr size_t first_key = 72;
  EXPECT_THAT(listing(patched(offload_binary(ptx()), first_key, number(1U << 30U, 8))),
              HasSubstr("points outside itself"));
}

TEST(FindImages, RefusesOverlappingParts) {
  EXPECT_THAT(listing(bundle(ptx() + std::string(500, ' '), 2)), HasSubstr("overlap"));
}

TEST(FindImages, RefusesNestingPastTheLimit) {
  std::string bytes = ptx();
  for (unsigned depth = 1; depth < max_nesting; ++depth)
    bytes = bundle(bytes);
  EXPECT_EQ(listing(bytes), "nvptx:sm_80 fill\n");
  EXPECT_THAT(listing(bundle(bytes)), HasSubstr("nested more than 8 deep"));
}

TEST(FindImages, RefusesToDecompressPastTheLimit) {
  EXPECT_THAT(listing(fatbin("x", 0x8000, max_decompressed_size + 1)), HasSubstr("limit of 1 GiB"));
}

TEST(FindImages, ListsWhatIsTooNewAsNotChecked) {
  EXPECT_EQ(listing(spirv(0x20000)), "spir64: not checked: SPIR-V of version 2\n");
  EXPECT_EQ(listing(bundle("a format to come")),
            "amdgcn:gfx11-generic not checked: unknown format\n");
  for (const std::string &container :
       {fatbin(ptx()), offload_binary(ptx()),
        compressed(bundle(ptx()), 3, llvm::compression::Format::Zstd)})
    EXPECT_THAT(listing(patched(container, 4, "\x09")), testing::EndsWith("of version 9\n"));
}

TEST(FindImages, TakesOnlyDefinitionsInPtxForKernels) {
  EXPECT_EQ(listing("// .entry a() {\r\n" + ptx() + "/* .entry b() { */ .file 1 \".entry c {\"\n" +
                    ".extern .entry d();\n.func e() {}\n.weak .entry $f_1(.param .u8 p[4])\n{}"),
            "nvptx:sm_80 fill $f_1\n");
}

std::string from_lz4(const std::string &block, uint64_t size) {
  auto bytes = decompress(Compression::Lz4, block, size);
  return bytes ? bytes->str().str() : "error: " + toString(bytes.takeError());
}

TEST(Lz4, RepeatsACopyThatOverlapsItself) {
  EXPECT_EQ(from_lz4("\x22xy\x02\x00\x10z"s, 9), "xyxyxyxyz");
  EXPECT_EQ(from_lz4("\x1fx\x01\x00\xff\x01\x10z"s, 277), std::string(276, 'x') + "z");
}

TEST(Lz4, RefusesCopiesFromOutsideAndWrongSizes) {
  EXPECT_THAT(from_lz4("\x22xy\x03\x00\x10z"s, 9), HasSubstr("outside the image"));
  EXPECT_THAT(from_lz4("\x22xy\x02\x00\x10z"s, 5), HasSubstr("outside the image"));
  EXPECT_THAT(from_lz4("\x22xy\x02\x00\x10z"s, 10), HasSubstr("9 bytes, not the stated 10"));
}

} // namespace
} // namespace offloadkit
