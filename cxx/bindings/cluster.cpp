// What carrying a build to other machines takes: records that pickle, and receipts that merge.
#include "bindings/conversions.h"
#include "cache/codec.h"
#include "engine/receipts.h"
#include "run/scratch.h"

using namespace pybind11::literals;

namespace offloadkit {
namespace {

Engine local_engine() { return Engine(unwrap(Settings::from(Environment::of_this_process()))); }

std::vector<std::pair<std::string, OsString>>
departures(const Receipts &receipts, const OsStrings &outputs, const OsString &cwd,
           const OsVariables &env, const OsString &folder) {
  static const std::map<Fact::Kind, std::string> names = {{Fact::Kind::Content, "content"},
                                                          {Fact::Kind::Type, "presence"},
                                                          {Fact::Kind::Variable, "variable"}};
  Engine engine = local_engine();
  const Site site{cwd.bytes, Environment::of_this_process().with(from_python(env))};
  std::vector<std::pair<std::string, OsString>> found;
  for (Fact &fact : receipts.facts_of(from_python(outputs)))
    if (names.contains(fact.kind) && !is_within(fact.name, folder.bytes) &&
        !engine.witness.holds(fact, site))
      found.emplace_back(names.at(fact.kind), OsString{fact.name});
  return found;
}

std::vector<std::string> describe_files(const OsStrings &paths) {
  Engine engine = local_engine();
  const Site site{"/", Environment::of_this_process()};
  std::vector<std::string> descriptions;
  for (const OsString &path : paths) {
    const std::string content = engine.witness.observe(Fact::Kind::Content, path.bytes, site).value;
    descriptions.push_back(content.empty()
                               ? engine.witness.observe(Fact::Kind::Type, path.bytes, site).value
                               : content);
  }
  return descriptions;
}

Record unpickle_record(const py::bytes &bytes) {
  std::optional<Record> record = decode<Record>(std::string(bytes));
  if (!record)
    throw EngineError("a record from another process is damaged");
  return std::move(*record);
}

} // namespace

void bind_cluster(py::module_ &module) {
  py::reinterpret_borrow<py::class_<Record>>(module.attr("Record"))
      .def(py::pickle([](const Record &record) { return py::bytes(encode(record)); },
                      &unpickle_record));
  py::class_<Receipts>(module, "Receipts")
      .def(py::init(
               [](const OsString &folder) { return Receipts(folder.bytes + Receipts::file_name); }),
           "folder"_a)
      .def(
          "adopt",
          [](Receipts &self, const Receipts &other, const OsStrings &outputs) {
            self.adopt(other, from_python(outputs));
          },
          "other"_a, "outputs"_a)
      .def("save", &Receipts::save)
      .def("departures", departures, "outputs"_a, "cwd"_a, "env"_a, "folder"_a);
  module.def("describe_files", describe_files, "paths"_a);
  module.def("users_folder",
             [] { return to_path(unwrap(users_folder(Environment::of_this_process()))); });
}

} // namespace offloadkit
