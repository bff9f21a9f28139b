#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/launch.hpp"

// What `watch --why wrong` and `--why nan` ask for, and what their checkers record.

namespace gpudoctor {

namespace checker {
inline constexpr std::string_view finite_values = "finite-values";
inline constexpr std::string_view guard_pages = "guard-pages";
inline constexpr std::string_view stream_order = "stream-order";
// The tools of compute-sanitizer:
inline constexpr std::string_view memcheck = "memcheck";
inline constexpr std::string_view initcheck = "initcheck";
inline constexpr std::string_view racecheck = "racecheck";
inline constexpr std::string_view synccheck = "synccheck";
inline constexpr std::array sanitizer_tools{memcheck, initcheck, racecheck, synccheck};
}  // namespace checker

/// What the user asked, and what limits the reruns that may answer it.
struct Questions {
  bool wrong = false;
  bool nan = false;
  std::optional<std::uint64_t> most_runs;
  bool is_rank = false;  ///< a launcher started gpudoctor, and will not start the other ranks again
  bool read_input = false;
  bool has_sanitizer = false;
  std::vector<std::string> ignored;  ///< as Gate::ignored; such a finding does not end the search
};

/// One checker in one run.
struct CheckPlan {
  FixedWord checker;
  std::vector<std::string> kernels;  ///< the symbols of those to check; empty is all
  std::uint64_t launches = 0;        ///< how many of their first launches to check; 0 is all
  bool printed_nan = false;          ///< in the first run
  bool device_stacks = true;         ///< the sanitizer lists the callers of a device function

  [[nodiscard]] bool uses_sanitizer() const {
    return std::ranges::count(checker::sanitizer_tools, std::string_view(checker)) != 0;
  }
  bool operator==(const CheckPlan&) const = default;
};

inline bool has_checker(const std::vector<CheckPlan>& plans, std::string_view name) {
  return std::ranges::any_of(plans, [&](const CheckPlan& plan) { return plan.checker == name; });
}

inline bool uses_sanitizer(const std::vector<CheckPlan>& plans) {
  return std::ranges::any_of(plans, &CheckPlan::uses_sanitizer);
}

/// In the first run of --why nan, and in its rerun.
inline bool looks_for_nan(const std::optional<Questions>& questions,
                          const std::vector<CheckPlan>& plans) {
  return (questions && questions->nan) || has_checker(plans, checker::finite_values);
}

/// When a kernel was first launched, and how often in all.
struct KernelUse {
  std::string symbol;
  std::uint64_t first = 0;  ///< the process's nth launch; 0 if it was captured into a graph
  std::uint64_t launches = 0;
  bool built_in = false;  ///< it is a library's or a framework's
};

namespace use {
inline constexpr std::string_view launch = "launch";
inline constexpr std::string_view copy_from = "copy-from";
inline constexpr std::string_view copy_to = "copy-to";
inline constexpr std::string_view fill = "fill";
inline constexpr std::string_view host = "host";
// By an operation of a framework:
inline constexpr std::string_view read = "read";
inline constexpr std::string_view write = "write";
}  // namespace use

struct BufferUse {
  FixedWord kind;
  /// Any use has a site. An operation's name is in `kernel`.
  Launch launch;
  int position = 0;  ///< among the kernel's parameters, from 1
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  bool on_default_stream = false;
  bool is_first = false;  ///< nothing was seen to use the buffer before
};

/// Two uses of one buffer that no wait puts in order.
struct StreamConflict {
  BufferArgument buffer;
  BufferUse earlier;
  BufferUse later;
  bool was_freed = false;  ///< between the two, so `later` is of another tensor
};

/// A checker that ran inside a Python process.
struct FrameworkCheck {
  FixedWord checker;
  FixedWord framework;  ///< "PyTorch" or "JAX"
  std::uint64_t operations = 0;
  bool finished = false;          ///< it saw the process through to its exit
  std::vector<std::string> gaps;  ///< each completes "it could not see ..."
};

/// An input of an operation. It has no range if it is empty, or holds an infinity.
struct TensorRange {
  FixedWord type;
  std::vector<std::uint64_t> shape;
  std::optional<double> least;
  std::optional<double> most;
  bool masked = false;  ///< it holds an infinity that the program put there
};

/// The operation that first made an infinity or NaN that mattered.
struct NonFiniteOrigin {
  FixedWord framework;
  /// "operation", or where the value was already there: "data", "constant", "unset" or "received"
  FixedWord source;
  FixedWord operation;
  FixedWord value;  ///< "nan", "inf" or "-inf"
  FixedWord type;
  /// "forward", "optimizer", "backward", or "backward-code" where no forward operation is known
  FixedWord phase;
  std::string module;
  std::optional<std::uint64_t> step;  ///< from 1
  FixedWord step_counts;              ///< "training steps" or "calls of the model"
  std::vector<TensorRange> inputs;
  Site site;
  // In the phase "backward", `operation`, `inputs` and `site` are those of the forward operation.
  Site backward_site;
  /// "loss", "weight", "output", "test", "scaler", or "read" for one value that the program may
  /// expect to be NaN. Empty if it is unknown.
  FixedWord reached;
  Site reached_site;
  bool read_infinity = false;  ///< the value that was read was minus infinity, and not NaN
};

}  // namespace gpudoctor
