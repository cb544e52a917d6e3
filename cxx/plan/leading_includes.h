// Decides whether a source includes <sycl/sycl.hpp> before anything that could change its meaning.
#pragma once

#include "plan/arguments.h"

#include <functional>
#include <optional>

namespace offloadkit {

/// Gives a file's text, or nothing if there is no such file.
using ReadFile = std::function<std::optional<std::string>(const std::string &path)>;

/// `argv` is a front end's command. Only comments, include guards, standard headers, and project
/// headers that begin likewise may come first.
bool starts_with_sycl(const Arguments &argv, const ReadFile &read);

} // namespace offloadkit
