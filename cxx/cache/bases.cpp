#include "cache/bases.h"

#include "run/descriptor.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;

namespace offloadkit {
namespace {

/// What follows a toolchain's folder in the paths of its parts.
constexpr StringRef landmarks[] = {"/nvvm/libdevice/", "/amdgcn/bitcode", "/lib/clang/",
                                   "/lib/clc/", "/lib/gcc/"};
constexpr StringRef system_folders[] = {"/bin", "/dev",   "/etc", "/include",
                                        "/lib", "/lib64", "/usr"};
constexpr StringRef folder_options[] = {
    "-I", "-L", "-isystem", "-iquote", "-idirafter", "-fdebug-prefix-map", "-fmacro-prefix-map"};
constexpr StringRef toolchain_options[] = {"--cuda-path", "--rocm-path", "--rocm-device-lib-path",
                                           "--hip-path"};
constexpr StringRef drivers_folder_options[] = {"-internal-isystem", "-internal-externc-isystem",
                                                "-idirafter"};
/// Marks the label of a base's real path.
constexpr char real_sign = '!';

struct Named {
  StringRef path, option;
  bool folder = false;
};

/// The absolute paths among the arguments.
std::vector<Named> named_paths(const Arguments &words) {
  std::vector<Named> paths;
  for (size_t i = 0; i < words.size(); ++i) {
    StringRef path = words[i];
    StringRef option = i ? StringRef(words[i - 1]) : "";
    if (matches(path, {"-I*", "-L*"}))
      std::tie(option, path) = std::pair(path.take_front(2), path.drop_front(2));
    else if (path.starts_with("-"))
      std::tie(option, path) = path.split('=');
    if (option.ends_with("-prefix-map"))
      path = path.split('=').first;
    const bool folder = matches(option, folder_options);
    if (words[i].starts_with('-') && !folder && !matches(option, toolchain_options) &&
        option != "-input")
      continue;
    if (path.starts_with("/") && !matches(option, {"-dwarf-debug-flags", "-record-command-line"}))
      paths.push_back({path, option, folder});
  }
  return paths;
}

StringRef before_climbing(StringRef path) { return path.split("/..").first.rtrim('/'); }

/// Empty if the path is no part of a toolchain.
StringRef toolchain_of(const Named &named, bool program) {
  StringRef path = before_climbing(named.path);
  for (const StringRef landmark : landmarks)
    if (path.contains(landmark))
      return path.rsplit(landmark).first;
  if (matches(named.option, toolchain_options))
    return path;
  // Drivers name their libraries by climbing up from their own folder.
  if (program || named.path.contains("/../"))
    if (const size_t at = (path + "/").str().rfind("/bin/"); at != std::string::npos)
      return path.take_front(at);
  if (program)
    return llvm::sys::path::parent_path(path);
  return matches(named.option, drivers_folder_options) && path.consume_back("/include") ? path : "";
}

/// Whether the folder is where it is on every machine. /usr/local/cuda and /usr/src/app are not.
bool is_fixed(StringRef folder) {
  if (!folder.starts_with("/") || folder == "/" || folder.contains('\0'))
    return true;
  if (StringRef rest = folder; rest.consume_front("/usr/local/") || rest.consume_front("/usr/src/"))
    return matches(rest, {"bin", "include*", "lib*"});
  return llvm::any_of(system_folders, [&](StringRef top) { return is_within(folder, top); });
}

} // namespace

Bases::Bases(const Arguments &words, const Site &site) {
  const std::vector<Named> paths = named_paths(words);
  const auto add_toolchain = [&](StringRef folder) {
    if (!around(folder))
      add("tools" + std::to_string(bases.size()), folder, true);
  };
  for (const Named &named : paths)
    add_toolchain(toolchain_of(named, named.path.data() == words.front().data()));
  for (const StringRef folder :
       llvm::split(site.environment.get("LD_LIBRARY_PATH").value_or(""), ':'))
    add_toolchain(before_climbing(folder));

  std::vector<StringRef> folders{site.cwd};
  for (const Named &named : paths) {
    const StringRef folder =
        before_climbing(named.folder ? named.path : llvm::sys::path::parent_path(named.path));
    // A compiler in ~/bin does not make a toolchain of the checkout in ~.
    const Base *base = around(folder);
    if (!is_fixed(folder) && (!base || is_within(site.cwd, base->path)) &&
        !llvm::is_contained(folders, folder))
      folders.push_back(folder);
  }
  for (const auto &[position, folder] : llvm::enumerate(folders))
    if (llvm::none_of(folders, [&, inner = folder](StringRef outer) {
          return inner != outer && !is_fixed(outer) && is_within(inner, outer);
        }))
      add("code" + std::to_string(position), folder, false);
  add("home", site.environment.get("HOME").value_or("").rtrim('/'), false);
}

void Bases::add(std::string label, StringRef path, bool installed) {
  if (is_fixed(path))
    return;
  llvm::SmallString<256> real;
  const bool absent(llvm::sys::fs::real_path(path, real));
  bases.push_back({std::move(label), path.str(), (absent ? path : real.str()).str(), installed});
}

const Base *Bases::labelled(StringRef label) const {
  const auto found = llvm::find_if(bases, [&](const Base &base) { return base.label == label; });
  return found == bases.end() ? nullptr : &*found;
}

const Base *Bases::around(StringRef path) const {
  Labels used;
  take_base(path, "/", used, false);
  return used.empty() ? nullptr : labelled(*used.begin());
}

std::string Bases::take_base(StringRef &text, StringRef endings, Labels &used,
                             bool resolved) const {
  const Base *best = nullptr;
  size_t length = 0;
  bool real = false;
  for (const Base &base : bases)
    for (const bool as_real : {resolved, !resolved})
      if (StringRef rest = text; rest.consume_front(as_real ? base.real : base.path) &&
                                 (rest.empty() || endings.contains(rest.front())) &&
                                 text.size() - rest.size() > length)
        std::tie(best, length, real) = std::tuple(&base, text.size() - rest.size(), as_real);
  if (!best)
    return "";
  text = text.drop_front(length);
  used.insert(best->label);
  return mark + std::string(real, real_sign) + best->label + mark;
}

std::string Bases::abstract_path(StringRef path, Labels &used, bool resolved) const {
  const std::string label = take_base(path, "/", used, resolved);
  return label + replace_all(path, {&mark, 1}, std::string(2, mark));
}

std::string Bases::abstract_text(StringRef text, Labels &used) const {
  std::string result;
  while (!text.empty()) {
    // Linkers and tables of options take ":" and "=" after a folder, and colours end in "m".
    if (text.front() == '/' &&
        (result.empty() || result == "-I" || result == "-L" ||
         StringRef(" \n=:,'\"(").contains(result.back()) || StringRef(result).ends_with("\33[1m")))
      result += take_base(text, "/:=", used, false);
    if (!text.empty())
      result.append(text.front() == mark ? 2 : 1, text.front());
    text = text.substr(1);
  }
  return result;
}

std::optional<std::string> Bases::concrete(StringRef text) const {
  std::string result;
  for (size_t at = 0; (at = text.find(mark)) != StringRef::npos;) {
    result += text.take_front(at);
    auto [label, rest] = text.drop_front(at + 1).split(mark);
    const bool real = label.consume_front({&real_sign, 1});
    if (label.empty())
      result += mark;
    else if (const Base *base = labelled(label))
      result += real ? base->real : base->path;
    else
      return std::nullopt;
    text = rest;
  }
  return result.append(text);
}

} // namespace offloadkit
