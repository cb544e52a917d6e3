// Logs where the dynamic loader looks for libraries, and which it loads. See rtld-audit(7).
#include "trace/log.h"

#include <cstring>
#include <link.h>

using namespace offloadkit;

#pragma GCC visibility push(default)

unsigned la_version(unsigned version) { return version; }

char *la_objsearch(const char *name, uintptr_t *, unsigned) {
  if (strchr(name, '/'))
    trace::log_current(Access::Probe, name);
  else
    trace::log_name(Access::Library, name);
  return const_cast<char *>(name);
}

unsigned la_objopen(link_map *library, Lmid_t, uintptr_t *) {
  if (strchr(library->l_name, '/'))
    trace::log_current(Access::Read, library->l_name);
  return 0;
}

#pragma GCC visibility pop
