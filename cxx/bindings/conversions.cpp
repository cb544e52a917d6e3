#include "bindings/conversions.h"

namespace offloadkit {

Arguments from_python(const OsStrings &strings) {
  Arguments result;
  for (const OsString &text : strings)
    result.push_back(text.bytes);
  return result;
}

Variables from_python(const OsVariables &variables) {
  Variables result;
  for (const auto &[name, value] : variables)
    result.emplace(name.bytes, value.bytes);
  return result;
}

OsStrings to_python(const Arguments &strings) {
  OsStrings result;
  for (const std::string &text : strings)
    result.push_back({text});
  return result;
}

py::object to_path(const std::string &path) {
  return py::module_::import("pathlib").attr("Path")(OsString{path});
}

py::list to_paths(const std::vector<std::string> &paths, const std::string &cwd) {
  py::list result;
  for (const std::string &path : paths)
    result.append(to_path(path_from(cwd, path)));
  return result;
}

py::str to_text(const std::string &bytes) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "replace"));
}

Settings default_settings() {
  Settings settings = unwrap(Settings::from(Environment::of_this_process()));
  const py::object python = py::module_::import("sys").attr("executable");
  settings.sharing.offloadkit = {python.cast<OsString>().bytes, "-P", "-m", "offloadkit"};
  return settings;
}

} // namespace offloadkit
