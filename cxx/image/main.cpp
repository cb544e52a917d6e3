// offloadkit-image reads binaries and IR in a process of its own, because LLVM's readers can abort.
//
//   offloadkit-image archs|kernels|lint|lint-linked|text FILE...
//   offloadkit-image extract FOLDER FILE
//   offloadkit-image places SYMBOL CALLER FILE...
//
// It prints one line of JSON for each file, in order and as soon as that file is done, so the
// caller knows which file a crash belongs to. `extract` also writes the Nth image to FOLDER/N.
#include "image/find.h"
#include "image/lint.h"
#include "image/module.h"
#include "image/places.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>
#include <sys/resource.h>

using namespace llvm;
using namespace offloadkit;

namespace {

/// Null if empty. A name in a binary need not be UTF-8.
json::Value text(StringRef string) {
  if (string.empty())
    return nullptr;
  return json::isUTF8(string) ? string.str() : json::fixUTF8(string);
}

json::Value describe(const Kernel &kernel) {
  return json::Object{{"name", text(kernel.name.empty() ? "?" : kernel.name)},
                      {"demangled", text(readable_name(kernel.name.empty() ? "?" : kernel.name))},
                      {"registers", kernel.registers},
                      {"scalar_registers", kernel.scalar_registers},
                      {"spilled_registers", kernel.spilled_registers},
                      {"spilled_bytes", kernel.spilled_bytes},
                      {"stack", kernel.stack},
                      {"shared_memory", kernel.shared_memory}};
}

json::Value describe(const Finding &finding) {
  return json::Object{{"rule", finding.rule},
                      {"symbol", text(finding.symbol)},
                      {"message", text(finding.message)},
                      {"detail", text(finding.detail)}};
}

template <typename T> json::Array describe_all(const std::vector<T> &items) {
  return json::Array(map_range(items, [](const T &item) { return describe(item); }));
}

json::Value describe(const Image &image, StringRef bytes) {
  StringRef codegen = !image.codegen ? "" : image.codegen == Codegen::Aot ? "aot" : "jit";
  return json::Object{{"target", text(image.label.target)},
                      {"arch", text(image.label.arch)},
                      {"codegen", text(codegen)},
                      {"size", bytes.size()},
                      {"kernels", describe_all(image.kernels)},
                      {"format", image.format},
                      {"digest", utohexstr(xxh3_64bits(bytes), /*LowerCase=*/true, 16)},
                      {"member", text(image.label.member)},
                      {"not_checked", text(image.not_checked)}};
}

Error write_file(const Twine &path, StringRef bytes) {
  return writeToOutput(path.str(), [&](raw_ostream &stream) {
    stream << bytes;
    return Error::success();
  });
}

Expected<json::Object> list_images(MemoryBufferRef file, Detail detail, StringRef folder) {
  json::Array images;
  auto facts = find_images(file, detail, [&](const Image &image, StringRef bytes) -> Error {
    images.push_back(describe(image, bytes));
    return folder.empty() ? Error::success()
                          : write_file(folder + "/" + Twine(images.size() - 1), bytes);
  });
  if (!facts)
    return facts.takeError();
  return json::Object{{"images", std::move(images)}, {"names_kernels", facts->names_kernels}};
}

Expected<json::Object> list_findings(MemoryBufferRef file, Libraries libraries) {
  auto linted = lint(file.getBuffer(), libraries);
  if (!linted)
    return linted.takeError();
  json::Array needs;
  for (const std::string &symbol : linted->needs)
    needs.push_back(json::Array{text(symbol), text(readable_name(symbol))});
  return json::Object{{"target", text(linted->target)},
                      {"findings", describe_all(linted->findings)},
                      {"needs", std::move(needs)},
                      {"defines", json::Array(map_range(linted->defines, text))}};
}

Expected<json::Object> print_modules(MemoryBufferRef file) {
  std::string printed;
  if (Error error = for_each_module(file.getBuffer(), [&](const Module &module) {
        printed += module_text(module);
        return Error::success();
      }))
    return error;
  return json::Object{{"text", text(printed)}};
}

Expected<json::Object> list_places(MemoryBufferRef file, StringRef symbol, StringRef caller) {
  json::Array places;
  if (Error error = for_each_module(file.getBuffer(), [&](const Module &module) {
        for (const std::string &place : places_of(module, symbol, caller))
          places.push_back(text(place));
        return Error::success();
      }))
    return error;
  return json::Object{{"places", std::move(places)}};
}

Expected<json::Object> answer(StringRef command, ArrayRef<char *> options, StringRef path) {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file)
    return errorCodeToError(file.getError());
  if (command == "text")
    return print_modules(**file);
  if (command == "places")
    return list_places(**file, options[0], options[1]);
  if (command.starts_with("lint"))
    return list_findings(**file, command == "lint" ? Libraries::ToCome : Libraries::Linked);
  return list_images(**file, command == "archs" ? Detail::Archs : Detail::Kernels,
                     options.empty() ? "" : options[0]);
}

json::Object describe_failure(Error error) {
  StringRef key = error.isA<TooNew>() ? "not_checked" : "error";
  return json::Object{{key, text(toString(std::move(error)))}};
}

} // namespace

int main(int argc, char **argv) {
  ArrayRef<char *> words(argv + 1, argv + argc);
  StringRef command = words.empty() ? "" : words.consume_front();
  size_t options = StringSwitch<size_t>(command).Case("extract", 1).Case("places", 2).Default(0);
  if (words.size() <= options ||
      !is_contained({"archs", "kernels", "extract", "lint", "lint-linked", "text", "places"},
                    command)) {
    errs() << "usage: offloadkit-image archs|kernels|lint|lint-linked|text FILE...\n"
              "       offloadkit-image extract FOLDER FILE\n"
              "       offloadkit-image places SYMBOL CALLER FILE...\n";
    return 2;
  }
  // A crash is an answer here, and should leave no core file in the user's folder.
  rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  for (StringRef path : words.drop_front(options)) {
    auto result = answer(command, words.take_front(options), path);
    outs() << json::Value(result ? std::move(*result) : describe_failure(result.takeError()))
           << '\n';
    outs().flush();
  }
}
