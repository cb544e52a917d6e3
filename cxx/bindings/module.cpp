#include <pybind11/pybind11.h>

namespace offloadkit {
void bind_cache(pybind11::module_ &module);
void bind_cluster(pybind11::module_ &module);
void bind_engine(pybind11::module_ &module);
void bind_triage(pybind11::module_ &module);
} // namespace offloadkit

PYBIND11_MODULE(_core, module) {
  module.doc() = "The C++ core of offloadkit.";
  offloadkit::bind_engine(module);
  offloadkit::bind_cache(module);
  offloadkit::bind_cluster(module);
  offloadkit::bind_triage(module);
}
