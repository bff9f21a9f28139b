#pragma once

#include <cstdint>
#include <tuple>

namespace gpudoctor {

enum class Clock {
  log,     ///< counts the lines of a log that gave evidence
  checks,  ///< counts the results of a probe
  wall,    ///< nanoseconds since 1970, from the recorder
  output,  ///< like `log`, for a watched program; it starts at the time when the output was read
  end,     ///< for a finding about the run as a whole
};

/// When something happened. Moments on different clocks are unordered.
struct Moment {
  Clock clock = Clock::log;
  std::uint64_t value = 0;

  bool operator==(const Moment&) const = default;

  [[nodiscard]] bool is_known_before(const Moment& other) const {
    return clock == other.clock && value < other.value;
  }

  /// An order for listing. A machine's faults precede a program's calls, and a program prints an
  /// error after the call that returned it.
  [[nodiscard]] auto sort_key() const {
    return std::tuple(clock == Clock::checks ? Clock::log : clock, value);
  }
};

inline constexpr Moment end_of_run{Clock::end, 1};

inline Moment earlier_of(Moment a, Moment b) { return b.sort_key() < a.sort_key() ? b : a; }

}  // namespace gpudoctor
