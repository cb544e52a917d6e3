// What the engine's bindings share: file names, errors, and calls that Ctrl-C can stop.
#pragma once

#include "engine/engine.h"

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace offloadkit {

namespace py = pybind11;

/// An argument, a path or a variable: bytes to the system, and str or os.PathLike to Python.
struct OsString {
  std::string bytes;
  auto operator<=>(const OsString &) const = default;
};
using OsStrings = std::vector<OsString>;
using OsVariables = std::map<OsString, OsString>;

Arguments from_python(const OsStrings &strings);
Variables from_python(const OsVariables &variables);
OsStrings to_python(const Arguments &strings);
py::object to_path(const std::string &path);
py::list to_paths(const std::vector<std::string> &paths, const std::string &cwd);
py::str to_text(const std::string &bytes);

struct EngineError : std::runtime_error {
  using runtime_error::runtime_error;
};

template <typename T> T unwrap(llvm::Expected<T> value) {
  if (!value)
    throw EngineError(toString(value.takeError()));
  return std::move(*value);
}

/// From this process's variables.
Settings default_settings();

/// Calls `work` without the GIL. A signal's exception stops the engine, and is raised once it has.
template <typename Work> auto interruptibly(Engine &engine, Work work) {
  if (engine.interrupt.requested())
    throw EngineError("this plan was interrupted; make a new one");
  auto result = std::async(std::launch::async, work);
  for (;;) {
    {
      const py::gil_scoped_release release;
      if (result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready)
        break;
    }
    if (PyErr_CheckSignals() != 0) {
      engine.interrupt.request();
      result.wait();
      throw py::error_already_set();
    }
  }
  return result.get();
}

} // namespace offloadkit

template <> struct pybind11::detail::type_caster<offloadkit::OsString> {
  PYBIND11_TYPE_CASTER(offloadkit::OsString, const_name("str"));

  bool load(handle source, bool) {
    PyObject *encoded = nullptr;
    if (!PyUnicode_FSConverter(source.ptr(), static_cast<void *>(&encoded)))
      throw error_already_set();
    value.bytes = reinterpret_steal<bytes>(encoded);
    return true;
  }
  static handle cast(const offloadkit::OsString &text, return_value_policy, handle) {
    return PyUnicode_DecodeFSDefaultAndSize(text.bytes.data(), text.bytes.size());
  }
};
