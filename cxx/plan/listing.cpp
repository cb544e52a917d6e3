#include "plan/listing.h"

using llvm::StringRef;

namespace offloadkit {
namespace {

/// Lines of the banner, and the echo of what the driver ran in order to plan.
constexpr StringRef remarks[] = {"Target: *",
                                 "Thread model: *",
                                 "InstalledDir: *",
                                 "Configuration file: *",
                                 "Build config: *",
                                 "System configuration file directory: *",
                                 "User configuration file directory: *",
                                 " (in-process)",
                                 "\"*",
                                 ""};

/// Each argument is a space and a quoted string, which may hold line breaks.
llvm::Expected<Arguments> consume_command(StringRef &text) {
  Arguments argv;
  while (text.consume_front(" \"")) {
    std::string &argument = argv.emplace_back();
    while (!text.consume_front("\"")) {
      text.consume_front("\\");
      if (text.empty())
        return llvm::createStringError("the driver's plan ends inside an argument");
      argument += text.front();
      text = text.drop_front();
    }
  }
  if (!text.empty() && !text.consume_front("\n"))
    return llvm::createStringError("the driver's plan has text after a command");
  return argv;
}

} // namespace

llvm::Expected<Listing> parse_listing(StringRef text) {
  Listing listing;
  while (!text.empty()) {
    if (text.starts_with(" \"")) {
      auto argv = consume_command(text);
      if (!argv)
        return argv.takeError();
      listing.commands.push_back(std::move(*argv));
      continue;
    }
    const auto [line, rest] = text.split('\n');
    text = rest;
    if (line.contains("error: "))
      return llvm::createStringError(line);
    if (line.contains("warning: ") || line.contains("note: ") || line.contains("remark: "))
      listing.diagnostics += (line + "\n").str();
    else if (!matches(line, remarks) && !rest.starts_with("Target: "))
      return llvm::createStringError("the driver's plan has an unknown line: " + line);
  }
  if (listing.commands.empty())
    return llvm::createStringError("the driver has nothing to run");
  return listing;
}

} // namespace offloadkit
