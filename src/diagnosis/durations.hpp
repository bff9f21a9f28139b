#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnosis/scope.hpp"

// How long kernels ran, from progress markers and from the program's own timings.

namespace gpudoctor::diagnosis {

/// Windows' default; other watchdogs allow longer.
inline constexpr double watchdog_ms = 2000;

struct Duration {
  const Launch* launch = nullptr;
  double ms = 0;
  const Timing* timing = nullptr;  ///< where the program timed it
  bool may_include_waiting = false;

  [[nodiscard]] bool projected() const { return timing != nullptr && timing->full_work; }
};

/// The longest known duration of each kernel.
std::vector<Duration> durations(const Evidence& run, const Process& process);

/// "7.7 s", "at least 1.2 s", "a projected 7.7 s"
std::string describe(const Duration& duration);

/// The launch, the work that was timed, and the times at the other points of a sweep.
std::vector<Fact> duration_facts(const ProcessScope& scope, const Duration& duration);

}  // namespace gpudoctor::diagnosis
