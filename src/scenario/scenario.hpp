#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "expression/expression.hpp"

// A scenario as its file states it. Sizes and values are expressions.

namespace gpudoctor::scenario {

inline constexpr int scenario_version = 1;
inline constexpr std::size_t most_sweep_points = 1000;
inline constexpr std::uint64_t most_repeats = 1000;

using expression::Values;

struct Parameter {
  std::string name;
  std::string default_value;  ///< an expression of the parameters before it
  std::string description;
  std::optional<double> min;
  std::optional<double> max;
  bool assumed = false;
  bool real = false;  ///< it need not be whole
};

struct Sweep {
  std::string parameter;
  std::vector<double> values;
};

/// How often a program is run to time it. An absent count is chosen from how long it takes.
struct Repetition {
  std::optional<std::uint64_t> warmup;
  std::optional<std::uint64_t> repeats;
};

/// A fill or a check. One of the first four is set.
struct StatedValues {
  std::string formula;
  std::optional<std::array<std::string, 2>> random;
  std::string file;
  std::string variant;
  std::string seed;
  bool whole = false;
};

struct StatedArgument {
  std::string name;
  std::string type;
  std::string value;
  std::string count;
  std::optional<StatedValues> fill;
  std::optional<StatedValues> check;
  std::optional<double> tolerance;
};

struct Kernel {
  std::string place;  ///< in the file, for messages
  std::string source;
  std::string name;
  std::vector<std::string> options;
  std::array<std::string, 3> grid;
  std::array<std::string, 3> block;
  std::string shared_bytes;
  bool opt_in = false;
  std::vector<StatedArgument> arguments;
  bool guessed = false;  ///< `init` wrote the launch, and the user has not yet vouched for it
};

struct Variant {
  std::string name;
  std::string summary;
  std::vector<std::string> command;  ///< "{expression}" stands for its value
  std::optional<Kernel> kernel;      ///< in place of a command
  Values set;
  std::vector<Sweep> sweeps;  ///< every combination of their values is run
  bool guard = false;
  std::string free_memory;  ///< empty is no budget
  std::vector<std::string> expect;
  std::vector<std::string> allow;
  std::string fixes;
};

struct Scenario {
  bool built_in = false;
  std::filesystem::path folder;
  std::filesystem::path shown_file;  ///< as the user named it, or as it is in our sources
  std::string name;
  std::string summary;
  std::vector<std::string> background;
  std::vector<Parameter> parameters;
  std::optional<double> deadline_ms;
  Repetition repetition;
  /// A command that is run once with ample memory, to measure context_bytes and library_bytes.
  std::vector<std::string> calibrate;
  std::vector<Variant> variants;
};

/// Throws UsageError if a parameter comes twice, or if there are too many combinations.
void check_sweeps(const std::vector<Sweep>& sweeps);

/// Throws UsageError, naming the line or the key.
Scenario parse_scenario(const std::string& text);

/// Reads and parses a file. Its errors also name the file.
Scenario read_scenario(const std::filesystem::path& file);

/// The files that a run may read, which no output may overwrite. Any word of a command may be one.
std::vector<std::filesystem::path> files_named_by(const Scenario& scenario);

}  // namespace gpudoctor::scenario
