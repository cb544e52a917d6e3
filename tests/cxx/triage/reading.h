// Reads a log, and prints its failures in a form that is easy to compare.
#pragma once

#include "triage/reader.h"

namespace offloadkit {

inline std::vector<Failure> failures_of(llvm::StringRef log) {
  LogReader reader;
  reader.feed(log);
  reader.finish();
  return reader.failures().failures;
}

/// "kind tool pass=P symbol=S at=L", without what is not known.
inline std::string outline(const Failure &failure) {
  std::string text = kind_name(failure.kind).str();
  for (const auto &[label, value] : {std::pair{" ", failure.tool},
                                     {" pass=", failure.pass},
                                     {" symbol=", failure.symbol},
                                     {" at=", failure.location},
                                     {" frame=", failure.frame}})
    if (!value.empty())
      text += label + value;
  return text;
}

/// The outlines of a log's failures and then of its warnings, between semicolons.
inline std::string outline_of(llvm::StringRef log) {
  LogReader reader;
  reader.feed(log);
  reader.finish();
  std::string text;
  for (const Failure &failure : reader.failures().failures)
    text += (text.empty() ? "" : "; ") + outline(failure);
  for (const Failure &warning : reader.warnings().failures)
    text += (text.empty() ? "warning " : "; warning ") + outline(warning);
  return text;
}

} // namespace offloadkit
