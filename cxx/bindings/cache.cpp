#include "bindings/conversions.h"

using namespace pybind11::literals;

namespace offloadkit {
namespace {

struct CacheStatistics {
  Settings settings;
  Tally tally;
  Usage usage;
};

/// Calls `work` with the carrier of this process's build.
template <typename Work> auto with_carrier(Work work) {
  Engine engine(default_settings());
  Carrier carrier(engine.settings.sharing, engine.interrupt);
  return interruptibly(engine, [&] { return work(carrier); });
}

void finish_sharing() {
  if (!getenv(store_variable))
    return;
  const auto settings = llvm::expectedToOptional(Settings::from(Environment::of_this_process()));
  if (!settings || settings->sharing.store.empty())
    return;
  with_carrier([](Carrier &carrier) {
    carrier.finish();
    return true;
  });
}

void bind_sharing(py::module_ &module) {
  py::class_<SharedTally>(module, "SharedStatistics")
      .def_readonly("fetched", &SharedTally::fetched)
      .def_readonly("missed", &SharedTally::missed)
      .def_readonly("sent", &SharedTally::sent)
      .def_readonly("bytes_fetched", &SharedTally::bytes_fetched)
      .def_readonly("bytes_sent", &SharedTally::bytes_sent)
      .def_readonly("saved_seconds", &SharedTally::saved_seconds);
  module.def("shared_store", [] {
    const Sharing sharing = default_settings().sharing;
    return std::pair(OsString{sharing.store}, sharing.read_only);
  });
  module.def("start_carrier", [] { return OsString{with_carrier(std::mem_fn(&Carrier::start))}; });
  module.def("check_shared_store",
             [] { return to_text(with_carrier(std::mem_fn(&Carrier::check))); });
  module.def("finish_sharing", finish_sharing);
  py::module_::import("atexit").attr("register")(module.attr("finish_sharing"));
}

} // namespace

void bind_cache(py::module_ &module) {
  bind_sharing(module);
  using Self = const CacheStatistics &;
  py::class_<CacheStatistics>(module, "CacheStatistics")
      .def_property_readonly("folder", [](Self s) { return to_path(s.settings.cache_folder); })
      .def_property_readonly("limit", [](Self s) { return s.settings.cache_limit; })
      .def_property_readonly("size", [](Self s) { return s.usage.size; })
      .def_property_readonly("files", [](Self s) { return s.usage.files; })
      .def_property_readonly("stages_run", [](Self s) { return s.tally.stages_run; })
      .def_property_readonly("stages_reused", [](Self s) { return s.tally.stages_reused; })
      .def_property_readonly("saved_seconds", [](Self s) { return s.tally.saved_seconds; })
      .def_property_readonly("shared", [](Self s) { return s.tally.shared; });
  module.def("cache_statistics", [] {
    const Settings settings = default_settings();
    const Store store(settings.cache_folder, settings.cache_limit);
    return CacheStatistics{settings, store.tally(), store.usage()};
  });
  module.def(
      "prune_cache",
      [](std::optional<uint64_t> size) {
        const Settings settings = default_settings();
        Store(settings.cache_folder, settings.cache_limit)
            .prune(size.value_or(settings.cache_limit));
      },
      "size"_a = py::none());
  module.def(
      "parse_size", [](const std::string &text) { return unwrap(parse_size(text)); }, "text"_a);
}

} // namespace offloadkit
