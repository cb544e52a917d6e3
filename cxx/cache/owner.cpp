#include "cache/owner.h"

#include "cache/sharing.h"
#include "plan/arguments.h"
#include "run/descriptor.h"

#include "llvm/ADT/SmallVector.h"

#include <unistd.h>

using llvm::StringRef;

namespace offloadkit {
namespace {

constexpr StringRef build_tools[] = {"make",  "gmake", "ninja*", "samu",  "cmake",
                                     "ctest", "meson", "scons",  "xargs", "lit"};

struct Ancestor {
  std::string name, birth;
  int parent = 0;
};

Ancestor look_up(int pid) {
  const std::string text = read_file("/proc/" + std::to_string(pid) + "/stat").value_or("");
  const auto [head, tail] = StringRef(text).rsplit(") ");
  llvm::SmallVector<StringRef> fields;
  tail.split(fields, ' ');
  fields.resize(20);
  Ancestor ancestor{head.split('(').second.str(), fields[19].str()};
  fields[1].getAsInteger(10, ancestor.parent);
  return ancestor;
}

} // namespace

Owner find_owner(const Environment &environment, bool in_launcher) {
  Owner owner{Owner::Kind::Session, getsid(0)};
  if (!in_launcher)
    owner = {Owner::Kind::Program, getpid()};
  // The variable may have been copied to another machine, so it counts only if it names an
  // ancestor.
  const StringRef named = environment.get(owner_variable).value_or("");
  for (int pid = getpid(); pid > 0 && owner.kind != Owner::Kind::Offloadkit;) {
    const Ancestor ancestor = look_up(pid);
    if (named == std::to_string(pid))
      owner = {Owner::Kind::Offloadkit, pid};
    else if (matches(ancestor.name, build_tools))
      owner = {Owner::Kind::BuildTool, pid};
    pid = ancestor.parent;
  }
  owner.birth = look_up(owner.pid).birth;
  return owner;
}

} // namespace offloadkit
