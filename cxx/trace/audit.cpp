// Logs where the dynamic loader looks for libraries, and which it loads. See rtld-audit(7).
#include "trace/log.h"

#include <link.h>

using namespace offloadkit;

namespace {

char **first_environment;

[[gnu::constructor]] void start(int, char **, char **environment) {
  first_environment = environment;
}

bool is_path(const char *name) {
  while (*name && *name != '/')
    ++name;
  return *name;
}

} // namespace

char **trace::environment() { return first_environment; }

#pragma GCC visibility push(default)

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

char *la_objsearch(const char *name, uintptr_t *, unsigned) {
  if (is_path(name))
    trace::log_current(Access::Probe, name);
  else
    trace::log_name(Access::Library, name);
  return const_cast<char *>(name);
}

unsigned la_objopen(link_map *library, Lmid_t, uintptr_t *) {
  if (is_path(library->l_name))
    trace::log_current(Access::Read, library->l_name);
  return 0;
}

#pragma GCC visibility pop
