#pragma once

#include <CLI/CLI.hpp>

#include <string>

namespace gpudoctor::cli {

/// Every command and option as JSON. packaging/ makes the man page and the completions from it.
std::string interface_json(const CLI::App& app);

}  // namespace gpudoctor::cli
