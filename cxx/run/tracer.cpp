#include "run/tracer.h"

#include "llvm/ADT/StringExtras.h"

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define EMBED(name, file)                                                                          \
  asm(".pushsection .rodata\n" #name "_begin: .incbin \"" file "\"\n" #name "_end:\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char name##_begin[], name##_end[]

EMBED(preload, "libtrace_preload.so");
EMBED(audit, "libtrace_audit.so");
EMBED(relay, "trace_relay");

using llvm::StringRef;

namespace offloadkit {
namespace {

/// A tool built with the shared AddressSanitizer would refuse to start behind another library.
constexpr const char *any_link_order = "verify_asan_link_order=0";

Descriptor memory_file() { return Descriptor(memfd_create("offloadkit", MFD_CLOEXEC)); }

Descriptor serve(const char *begin, const char *end) {
  // A limit on the size of files would apply to the log too, and end the tool that writes it.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < (256U << 20))
    return Descriptor();
  const Descriptor file = memory_file();
  if (!file.write(StringRef(begin, end - begin)))
    return Descriptor();
  // A file that is open for writing cannot be executed.
  return Descriptor::open(file.shared_path(), O_RDONLY);
}

void remove_item(Variables &variables, const std::string &name, const std::string &item) {
  std::vector<StringRef> kept;
  for (const StringRef entry : llvm::split(variables[name], ':'))
    if (entry != item && !entry.empty())
      kept.push_back(entry);
  if (kept.empty())
    variables.erase(name);
  else
    variables[name] = llvm::join(kept, ":");
}

} // namespace

std::vector<Use> parse_trace(StringRef &bytes) {
  std::vector<Use> uses;
  while (bytes.size() >= sizeof(Event)) {
    Event event;
    std::memcpy(&event, bytes.data(), sizeof event);
    if (event.length > bytes.size() - sizeof event)
      break;
    uses.push_back({event, bytes.substr(sizeof event, event.length).str()});
    bytes = bytes.drop_front(sizeof event + event.length);
  }
  return uses;
}

Trace::Trace() : log(memory_file()) {}

std::vector<Use> Trace::take() {
  rest += log.read().value_or("");
  StringRef bytes = rest;
  std::vector<Use> uses = parse_trace(bytes);
  rest = bytes.str();
  return uses;
}

Tracer::Tracer()
    : preload(serve(preload_begin, preload_end)), audit(serve(audit_begin, audit_end)),
      relay(serve(relay_begin, relay_end)) {}

Environment Tracer::attach(const Environment &environment, const Trace &trace,
                           const std::string &cwd, const std::string &address) const {
  struct stat folder{};
  if (!preload || !audit || !relay || !trace.log || stat(cwd.c_str(), &folder) != 0)
    return environment;
  Variables added{{log_variable, trace.log.shared_path()},
                  {folder_variable, std::to_string(folder.st_ino)}};
  if (!address.empty())
    added.insert({{relay_variable, relay.shared_path()}, {socket_variable, address}});
  return environment.with(std::move(added))
      .with_first("ASAN_OPTIONS", any_link_order)
      .with_first("LD_PRELOAD", preload.shared_path())
      .with_first("LD_AUDIT", audit.shared_path());
}

Environment Tracer::detach(Variables variables) const {
  for (const char *name : {log_variable, folder_variable, relay_variable, socket_variable})
    variables.erase(name);
  remove_item(variables, "ASAN_OPTIONS", any_link_order);
  remove_item(variables, "LD_PRELOAD", preload.shared_path());
  remove_item(variables, "LD_AUDIT", audit.shared_path());
  return Environment(std::move(variables));
}

} // namespace offloadkit
