#include "triage/diagnosis.h"
#include "triage/names.h"
#include "triage/reader.h"

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace py = pybind11;

namespace offloadkit {

void bind_triage(py::module_ &module) {
  py::class_<Failure>(module, "Failure")
      .def_property_readonly("kind", [](const Failure &f) { return kind_name(f.kind).str(); })
      .def_property_readonly("next_step", [](const Failure &f) { return next_step(f.kind).str(); })
      .def_readonly("tool", &Failure::tool)
      .def_readonly("stage", &Failure::stage)
      .def_readonly("pass_name", &Failure::pass)
      .def_readonly("symbol", &Failure::symbol)
      .def_readonly("raw_symbol", &Failure::raw_symbol)
      .def_readonly("message", &Failure::message)
      .def_readonly("location", &Failure::location)
      .def_readonly("lines", &Failure::lines)
      .def_readonly("signature", &Failure::signature)
      .def_readonly("count", &Failure::count);

  py::class_<LogReader>(module, "LogReader")
      .def(py::init())
      .def("feed", [](LogReader &reader, std::string_view chunk) { reader.feed(chunk); })
      .def("finish", &LogReader::finish)
      .def("failures", [](const LogReader &reader) { return reader.failures().failures; })
      .def("warnings", [](const LogReader &reader) { return reader.warnings().failures; })
      .def("omitted", [](const LogReader &reader) { return reader.failures().omitted; });

  module.def(
      "diagnose",
      [](std::string kind, std::string tool, std::string cwd, std::string output, int exit_code,
         int signal, bool timed_out, bool out_of_memory, std::vector<std::string> inputs) {
        return diagnose({std::move(kind), std::move(tool), std::move(cwd), std::move(output),
                         exit_code, signal, timed_out, out_of_memory, std::move(inputs)});
      },
      py::kw_only(), py::arg("kind"), py::arg("tool"), py::arg("cwd"), py::arg("output"),
      py::arg("exit_code"), py::arg("signal"), py::arg("timed_out"), py::arg("out_of_memory"),
      py::arg("inputs") = py::tuple());
  module.def("failure_kinds", [] {
    std::vector<std::string> names;
    for (int kind = 0; kind <= static_cast<int>(FailureKind::Other); ++kind)
      names.push_back(kind_name(static_cast<FailureKind>(kind)).str());
    return names;
  });
  module.def(
      "source_name", [](std::string_view symbol) { return source_name(symbol); },
      py::arg("symbol"));
}

} // namespace offloadkit
