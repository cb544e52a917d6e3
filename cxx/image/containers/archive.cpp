#include "image/containers/containers.h"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>

using namespace llvm;

namespace offloadkit {
namespace {

Error visit_member(const object::Archive::Child &child, Label label, VisitPart visit) {
  auto name = child.getName();
  if (!name)
    return name.takeError();
  auto bytes = child.getBuffer();
  if (!bytes)
    return createFileError(*name, bytes.takeError());
  // LLVM notices a member that runs past the end only on the way to the next one.
  const object::Archive &archive = *child.getParent();
  if (!archive.isThin() && child.getDataOffset() + bytes->size() > archive.getData().size())
    return damaged("the archive is cut short in " + *name);
  // ocloc names each binary after its pointer size and device. Its other members are padding and
  // the SPIR-V that a lone zebin would carry inside.
  if (name->starts_with("64.")) {
    label.target = "spir64_gen";
    label.arch = name->drop_front(3);
    return visit(*bytes, label);
  }
  if (*name == "generic_ir" ||
      (identify_magic(*bytes) == file_magic::unknown && !name->ends_with(".o")))
    return Error::success();
  label.member = *name;
  if (Error error = visit(*bytes, label))
    return createFileError(*name, std::move(error));
  return Error::success();
}

} // namespace

Error open_archive(StringRef bytes, StringRef path, const Label &label, VisitPart visit) {
  auto archive = object::Archive::create(MemoryBufferRef(bytes, path));
  if (!archive)
    return archive.takeError();
  Error error = Error::success();
  for (const object::Archive::Child &child : (*archive)->children(error))
    if (Error failed = visit_member(child, label, visit))
      return joinErrors(std::move(error), std::move(failed));
  if (error || (*archive)->kind() != object::Archive::K_GNU || !(*archive)->hasSymbolTable())
    return error;
  // An archive that was cut between two members looks whole, but for the offsets in its index.
  StringRef index = (*archive)->getSymbolTable();
  uint64_t count = index.size() < 4 ? 0 : support::endian::read32be(index.data());
  if (count > 0 && (index.size() < 4 * count + 4 ||
                    support::endian::read32be(index.data() + 4 * count) >= bytes.size()))
    return damaged("the archive is cut short: its index names members that are not there");
  return Error::success();
}

} // namespace offloadkit
