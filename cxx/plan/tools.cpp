#include "plan/tools.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;

namespace offloadkit {
namespace {

struct Tool {
  StringRef name, kind;
  bool starts_stages = false;
  /// The name to report, if it is another.
  StringRef tool = "";
};

// A name also matches after a target's prefix, so the longer of two such names comes first.
constexpr Tool tools[] = {
    {"clang-linker-wrapper", "offload-link", true},
    {"clang-sycl-linker", "device-link", true},
    {"clang-nvlink-wrapper", "device-link", true},
    {"llvm-link", "device-link"},
    {"nvlink", "device-link"},
    {"spirv-to-ir-wrapper", "device-import"},
    {"clang-offload-deps", "device-symbols"},
    {"sycl-post-link", "post-link"},
    {"file-table-tform", "table"},
    {"llvm-spirv", "device-codegen"},
    {"ptxas", "device-assemble"},
    {"ocloc", "device-assemble"},
    {"opencl-aot", "device-assemble"},
    {"fatbinary", "bundle"},
    {"clang-offload-bundler", "bundle"},
    {"clang-offload-packager", "bundle"},
    {"llvm-offload-binary", "bundle"},
    {"clang-offload-wrapper", "wrap"},
    {"llc", "wrap"},
    {"llvm-mc", "wrap"},
    {"append-file", "append"},
    {"ld.lld", "host-link", false, "lld"},
    {"lld", "host-link"},
    {"ld.bfd", "host-link", false, "ld"},
    {"ld.gold", "host-link"},
    {"ld", "host-link"},
    {"as", "host-assemble"},
    {"llvm-ar", "archive"},
    {"ar", "archive"},
};

constexpr StringRef clang_names[] = {"clang", "clang++",  "icx",        "icpx",    "icx-cc",
                                     "dpcpp", "amdclang", "amdclang++", "dpclang", "dpclang++"};

constexpr StringRef output_options[] = {
    "-o",       "-o=",           "-output",   "-output=",         "--output=",       "-outputs=",
    "--create", "--output-file", "--create=", "--out-file-list=", "-dependency-file"};
constexpr StringRef front_end_output_options[] = {"-fsycl-int-header=", "-fsycl-int-footer="};

/// These give timings or random bytes, or keep a cache of their own.
constexpr StringRef unrepeatable[] = {
    "-ftime-report*",         "-ftime-trace*",        "-time-passes",
    "--time-trace*",          "-print-stats",         "--stats",
    "-stats-file=*",          "--build-id=uuid",      "-fmodules",
    "-fmodules-cache-path=*", "--thinlto-cache-dir*", "-plugin-opt=cache-dir=*",
    "-allow_caching"};

/// With these a driver prints, measures or writes something itself.
constexpr StringRef unplannable[] = {"-###",
                                     "-v",
                                     "--verbose",
                                     "--version",
                                     "-help",
                                     "--help*",
                                     "-print-*",
                                     "--print-*",
                                     "-ccc-print-*",
                                     "-dumpmachine",
                                     "-dumpversion",
                                     "-time",
                                     "-save-temps*",
                                     "--save-temps*",
                                     "-save-offload-code*",
                                     "-fsycl-dump-device-code*",
                                     "-fsycl-help*",
                                     "-MJ*",
                                     "-gen-cdb-fragment-path",
                                     "-gen-reproducer*",
                                     "-fproc-stat-report*",
                                     "-fdriver-only",
                                     "-fcrash-diagnostics-dir*"};

/// "x86_64-linux-gnu-ld-2.40" is "ld".
bool is_named(StringRef program, StringRef name) {
  StringRef file = llvm::sys::path::filename(program);
  if (const StringRef bare = file.rtrim("0123456789."); bare.ends_with("-"))
    file = bare.drop_back();
  return file.consume_back(name) && (file.empty() || file.ends_with("-"));
}

bool is_device_triple(StringRef triple) { return matches(triple, {"nvptx*", "amdgcn*", "spir*"}); }

Role clang_role(const Arguments &argv) {
  if (argv.size() > 1 && argv[1] == "-cc1as")
    return {"host-assemble", "clang"};
  if (argv.size() < 2 || argv[1] != "-cc1") {
    if (is_device_triple(value_of(argv, "--target=")))
      return {has_any(argv, {"-S", "-c"}) ? "device-codegen" : "device-driver", "clang", true};
    const std::vector<std::string> inputs = named_inputs(argv);
    if (has_any(argv, {"-c"}) && inputs.size() == 1 && inputs[0].ends_with(".bc"))
      return {"wrap", "clang"};
    return {"driver", "clang", true, true};
  }
  const bool device = is_device_triple(value_of(argv, "-triple")) ||
                      has_any(argv, {"-fsycl-is-device", "-fopenmp-is-target-device"});
  if (value_of(argv, "-x") != "ir")
    return {device ? "device-compile" : "host-compile", "clang", false, true};
  if (!device)
    return {"host-codegen", "clang"};
  return {has_any(argv, {"-emit-llvm-bc"}) ? "device-optimize" : "device-codegen", "clang"};
}

StringRef first_match(const Arguments &argv, llvm::ArrayRef<StringRef> patterns) {
  const auto found = llvm::find_if(argv, [&](StringRef text) { return matches(text, patterns); });
  return found == argv.end() ? StringRef() : *found;
}

} // namespace

bool is_clang_name(StringRef program) {
  return llvm::any_of(clang_names, [&](StringRef name) { return is_named(program, name); });
}

Role role_of(const Arguments &argv) {
  if (is_clang_name(argv[0]) || (argv.size() > 1 && argv[1] == "-cc1"))
    return clang_role(argv);
  const auto *row = llvm::find_if(tools, [&](const Tool &t) { return is_named(argv[0], t.name); });
  if (row == std::end(tools))
    return {"other", llvm::sys::path::filename(argv[0]).str()};
  Role role{row->kind.str(), (row->tool.empty() ? row->name : row->tool).str(), row->starts_stages};
  if (role.kind == "host-link" && has_any(argv, {"elf64_amdgpu", "-plugin-opt=mcpu=gfx*"}))
    role.kind = "device-codegen";
  if (role.kind == "bundle" && has_any(argv, {"-list", "-check-section"}))
    role.kind = "list";
  else if (role.kind == "bundle" && has_any(argv, {"-unbundle"}))
    role.kind = "unbundle";
  return role;
}

std::vector<std::string> declared_outputs(const Arguments &argv) {
  std::vector<std::string> outputs;
  const auto collect = [&](llvm::ArrayRef<StringRef> options) {
    for (const StringRef option : options)
      for (size_t i = 1; i < argv.size(); ++i) {
        StringRef value = argv[i];
        if (!(option.ends_with("=") ? value.consume_front(option) : argv[i - 1] == option))
          continue;
        for (const StringRef path : llvm::split(value, option == "-outputs=" ? ',' : '\0'))
          outputs.push_back(path.str());
      }
  };
  collect(output_options);
  if (value_of(argv, "-x") != "ir")
    collect(front_end_output_options);
  return outputs;
}

std::vector<std::string> named_inputs(const Arguments &argv) {
  std::vector<std::string> inputs;
  for (size_t i = 1; i < argv.size(); ++i) {
    StringRef path = argv[i];
    path.consume_front("-input=");
    if (!path.starts_with("-") && !matches(argv[i - 1], output_options) &&
        !matches(argv[i - 1], {"-MT", "-MQ", "-main-file-name"}) &&
        matches(llvm::sys::path::extension(path),
                {".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".sycl", ".o", ".a", ".bc", ".ll"}))
      inputs.push_back(path.str());
  }
  return inputs;
}

StringRef unrepeatable_argument(const Arguments &argv) {
  // Such a header records the times of the files in it, and is refused once they differ.
  if (has_any(argv, {"-emit-pch"}) && !has_any(argv, {"-fno-pch-timestamp"}))
    return "-emit-pch";
  return first_match(argv, unrepeatable);
}

StringRef unplannable_argument(const Arguments &argv) { return first_match(argv, unplannable); }

bool uses_standard_streams(const Arguments &argv) {
  return has_any(argv, {"-", "-o-", "/dev/std*", "/dev/fd/*", "/proc/self/*"}) ||
         (has_any(argv, {"-E", "-M", "-MM"}) && !has_any(argv, {"-o*"}));
}

} // namespace offloadkit
