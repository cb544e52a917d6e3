#include "bindings/conversions.h"
#include "engine/build.h"
#include "engine/callable.h"
#include "engine/command.h"
#include "engine/journal.h"
#include "engine/stage_runner.h"
#include "plan/response_files.h"

using namespace pybind11::literals;

namespace offloadkit {
namespace {

void bind_settings(py::module_ &module) {
  py::class_<Settings>(module, "Settings", "How the engine works.")
      .def(py::init([](std::optional<bool> cache, std::optional<bool> exact,
                       std::optional<unsigned> jobs, std::optional<double> time_limit) {
             Settings settings = default_settings();
             settings.cache = cache.value_or(settings.cache);
             settings.exact = exact.value_or(settings.exact);
             settings.jobs = std::max(1U, jobs.value_or(settings.jobs));
             settings.time_limit = time_limit.value_or(settings.time_limit);
             return settings;
           }),
           py::kw_only(), "cache"_a = py::none(), "exact"_a = py::none(), "jobs"_a = py::none(),
           "time_limit"_a = py::none())
      .def_static(
          "of",
          [](const OsVariables &env) {
            return unwrap(Settings::from(Environment(from_python(env))));
          },
          "env"_a)
      .def_readonly("cache", &Settings::cache)
      .def_readonly("exact", &Settings::exact)
      .def_readonly("time_limit", &Settings::time_limit)
      .def_readonly("jobs", &Settings::jobs);
}

void bind_record(py::module_ &module) {
  py::class_<Record>(module, "Record", "What one command or stage did.")
      .def_readonly("kind", &Record::kind)
      .def_property_readonly("tool", [](const Record &r) { return OsString{r.tool}; })
      .def_property_readonly("argv", [](const Record &r) { return to_python(r.argv); })
      .def_property_readonly("cwd", [](const Record &r) { return to_path(r.cwd); })
      .def_property_readonly("variables", [](const Record &r) { return to_python(r.variables); })
      .def_property_readonly("ok", &Record::ok)
      .def_readonly("exit_code", &Record::exit_code)
      .def_readonly("signal", &Record::signal)
      .def_readonly("timed_out", &Record::timed_out)
      .def_readonly("out_of_memory", &Record::out_of_memory)
      .def_property_readonly("stdout", [](const Record &r) { return to_text(r.out); })
      .def_property_readonly("stderr", [](const Record &r) { return to_text(r.err); })
      .def_property_readonly("inputs", [](const Record &r) { return to_paths(r.inputs, r.cwd); })
      .def_property_readonly("outputs", [](const Record &r) { return to_paths(r.outputs, r.cwd); })
      .def_property_readonly("files_read", [](const Record &r) { return to_python(r.files_read); })
      .def_property_readonly(
          "temporary_folder",
          [](const Record &r) { return OsString{r.files ? r.files->path() : ""}; })
      .def_readonly("reused", &Record::reused)
      .def_property_readonly("reason", [](const Record &r) { return to_text(r.reason); })
      .def_readonly("shortcut", &Record::shortcut)
      .def_readonly("started", &Record::started)
      .def_readonly("seconds", &Record::seconds)
      .def_readonly("saved_seconds", &Record::saved_seconds)
      .def_readonly("peak_memory", &Record::peak_memory)
      .def_readonly("children", &Record::children)
      .def_readonly("stages_run", &Record::stages_run)
      .def_readonly("stages_reused", &Record::stages_reused)
      .def_property_readonly("culprit", &Record::culprit)
      .def("__repr__", [](const Record &r) {
        return to_text("<Record " + r.kind + " " + r.tool + (r.ok() ? " ok>" : " failed>"));
      });
}

struct StageIterator {
  CallablePlan plan;
  size_t position = 0;
  std::deque<CallableStage> known;
};

void bind_plan(py::module_ &module) {
  using Self = const CallableStage &;
  py::class_<CallableStage>(module, "Stage", "One program of a plan. Call it to run it.")
      .def_property_readonly("kind", [](Self s) { return s.stage.role.kind; })
      .def_property_readonly("tool", [](Self s) { return s.stage.role.tool; })
      .def_property_readonly("argv", [](Self s) { return to_python(s.stage.argv); })
      .def_property_readonly("inputs", [](Self s) { return to_paths(s.stage.inputs, s.cwd()); })
      .def_property_readonly("outputs", [](Self s) { return to_paths(s.stage.outputs, s.cwd()); })
      .def_property_readonly("per_image", [](Self s) { return s.stage.fan_out.has_value(); })
      .def("children",
           [](Self s) { return interruptibly(s.engine(), [&] { return s.children(); }); })
      .def("with_arguments",
           [](Self s, const py::args &arguments) {
             return unwrap(s.with_arguments(from_python(arguments.cast<OsStrings>())));
           })
      .def("__call__", [](Self s) { return interruptibly(s.engine(), s); })
      .def("__repr__",
           [](Self s) { return "<Stage " + s.stage.role.kind + " " + s.stage.role.tool + ">"; });

  py::class_<StageIterator>(module, "_StageIterator")
      .def("__iter__", [](const py::object &self) { return self; })
      .def("__next__", [](StageIterator &it) {
        while (it.known.empty() && it.position < it.plan.size())
          llvm::append_range(it.known, interruptibly(it.plan.engine(), [&] {
                               return it.plan.expanded(it.position++);
                             }));
        if (it.known.empty())
          throw py::stop_iteration();
        CallableStage next = std::move(it.known.front());
        it.known.pop_front();
        return next;
      });

  py::class_<CallablePlan>(module, "Plan", "The stages of one compiler command.")
      .def(py::init([](const OsStrings &argv, const OsString &cwd, const OsVariables &env,
                       const std::optional<Settings> &settings) {
             const auto engine =
                 std::make_shared<Engine>(settings ? *settings : default_settings());
             return interruptibly(*engine, [&] {
               return unwrap(
                   CallablePlan::create(engine, from_python(argv), cwd.bytes, from_python(env)));
             });
           }),
           "argv"_a, py::kw_only(), "cwd"_a = ".", "env"_a = py::dict(), "settings"_a = py::none())
      .def_property_readonly("outline", &CallablePlan::outline)
      .def("__iter__", [](const CallablePlan &plan) { return StageIterator{plan}; })
      .def(
          "stage",
          [](const CallablePlan &plan, const std::string &kind) {
            return interruptibly(plan.engine(), [&] { return unwrap(plan.find(kind)); });
          },
          "kind"_a);
}

std::vector<std::optional<Record>> build_commands(const std::vector<Command> &commands,
                                                  const OsString &folder, const Settings &settings,
                                                  const py::function &report) {
  Engine engine(settings);
  std::exception_ptr raised;
  const auto in_python = [&](auto call) {
    const py::gil_scoped_acquire acquire;
    try {
      if (!raised)
        call();
    } catch (...) {
      raised = std::current_exception();
      engine.interrupt.request();
    }
  };
  const auto check_signals = [] {
    if (PyErr_CheckSignals() != 0)
      throw py::error_already_set();
  };
  const Progress progress{
      [&](size_t position, const Record *record) {
        in_python([&] { report(position, py::cast(record, py::return_value_policy::copy)); });
      },
      [&] { in_python(check_signals); }};
  std::vector<std::optional<Record>> records;
  {
    const py::gil_scoped_release release;
    records = unwrap(build(engine, commands, folder.bytes, progress));
  }
  if (raised)
    std::rethrow_exception(raised);
  return records;
}

/// Calls `work` with a job for the command, in an engine of its own.
template <typename Work>
Record with_job(const OsStrings &words, const OsString &cwd, const OsVariables &env,
                const Settings &settings, Work work) {
  const Arguments argv = from_python(words);
  if (argv.empty())
    throw EngineError("the command is empty");
  Engine engine(settings);
  const Environment environment = Environment::of_this_process().with(from_python(env));
  const Job job = make_job(engine, argv, working_folder(cwd.bytes, environment), environment);
  return interruptibly(engine, [&] { return unwrap(work(job, argv)).record; });
}

void bind_commands(py::module_ &module) {
  py::class_<Command>(module, "Command")
      .def(py::init([](const OsStrings &argv, const OsString &cwd, const OsVariables &env,
                       const OsString &output, std::vector<size_t> needs) {
             return Command{from_python(argv), cwd.bytes, from_python(env), output.bytes,
                            std::move(needs)};
           }),
           "argv"_a, "cwd"_a, "env"_a, "output"_a, "needs"_a);
  module.def("build", build_commands, "commands"_a, "folder"_a, "settings"_a, "report"_a);
  module.def(
      "run",
      [](const OsStrings &argv, const OsString &cwd, const OsVariables &env,
         const Settings &settings) {
        return with_job(argv, cwd, env, settings, [](const Job &job, const Arguments &words) {
          return run_command(job, words, route_of(job, words));
        });
      },
      "argv"_a, "cwd"_a, "env"_a, "settings"_a);
  module.def(
      "ask_driver",
      [](const OsStrings &argv, const OsString &cwd, const OsVariables &env) {
        return with_job(argv, cwd, env, default_settings(), ask);
      },
      "argv"_a, "cwd"_a, "env"_a);
  module.def(
      "read_records",
      [](const OsString &folder, double since) { return Journal(folder.bytes).read(since); },
      "folder"_a, "since"_a = 0);
  module.def(
      "expire_records",
      [](const OsString &folder, const OsVariables &env) {
        Engine engine(default_settings());
        const py::gil_scoped_release release;
        engine.witness.take_snapshot();
        return Journal(folder.bytes).expire(engine.witness, Environment(from_python(env)));
      },
      "folder"_a, "env"_a);
  module.def(
      "with_response_files",
      [](const OsStrings &argv, const OsString &cwd) {
        return to_python(with_response_files(from_python(argv), cwd.bytes));
      },
      "argv"_a, "cwd"_a);
  module.def("standing_failures",
             [] { return Journal::of_failures(Environment::of_this_process()).read(); });
}

} // namespace

void bind_engine(py::module_ &module) {
  py::register_exception<EngineError>(module, "EngineError").doc() =
      "The engine could not do its own work.";
  bind_settings(module);
  bind_record(module);
  bind_plan(module);
  bind_commands(module);
}

} // namespace offloadkit
