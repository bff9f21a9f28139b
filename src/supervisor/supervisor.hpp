#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/evidence.hpp"

namespace gpudoctor::supervisor {

struct RunOptions {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::string folder;  ///< to start in; empty keeps ours

  /// A watched program keeps our input, outputs and signals, and outlives us. Any other is ours:
  /// its output is only read, it may report observations, and it dies with us.
  bool watched = false;
  bool capture = true;  ///< read a watched program's error output
  std::function<void(std::string_view)> on_output;

  std::uint64_t guard_alignment = 0;  ///< 0 is no guard pages
  std::optional<std::uint64_t> padded_allocation;
  bool pinpoint = false;
  std::optional<Budget> budget;
  std::uint64_t context_bytes = 0;  ///< what a context costs a simulated budget
  std::optional<Device> profile;    ///< launches past its limits are refused
  std::optional<double> hang_after_ms;
  std::optional<double> deadline_ms;
};

enum class Wakeup {
  tick,         ///< a tenth of a second has passed
  hang,         ///< a launch has just passed hang_after_ms
  terminating,  ///< we were asked to, and have passed that on
  ended,
};

/// Runs one program under the recorder, and follows it and its descendants.
class Supervisor {
 public:
  /// Throws UsageError when the command cannot be started.
  explicit Supervisor(RunOptions run);
  ~Supervisor();

  Wakeup wait();

  /// All that is known so far.
  Evidence evidence();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace gpudoctor::supervisor
