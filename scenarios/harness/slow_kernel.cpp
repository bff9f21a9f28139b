#include "harness/slow_kernel.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "model/units.hpp"

namespace gpudoctor::harness {
namespace {

constexpr std::size_t first_work = 256;
constexpr double default_limit_ms = 60'000;
/// Overhead and cache hits dominate shorter runs, so we do not project far from them.
constexpr double steady_ms = 5;

double limit_ms() {
  const char* text = std::getenv("GPUDOCTOR_KERNEL_LIMIT_MS");
  return text == nullptr ? default_limit_ms : parse_number(text);
}

/// Returns the size of the next run, or `work` again if no larger size is safe. Caches make small
/// runs look fast, so a larger step keeps a larger margin below the limit.
std::size_t next_work(std::size_t work, double ms, std::size_t full_work, double limit) {
  const auto projected = [&](std::size_t larger) {
    return ms * static_cast<double>(larger) / static_cast<double>(work);
  };
  if (ms >= steady_ms && projected(full_work) <= limit / 4) return full_work;
  const std::size_t doubled = std::min(2 * work, full_work);
  return projected(doubled) <= limit / 2 ? doubled : work;
}

}  // namespace

Timing time_slow_kernel(std::string kernel, std::size_t full_work, std::string unit,
                        const std::function<double(std::size_t)>& timed_run) {
  const double limit = limit_ms();
  timed_run(0);  // loads the module
  std::size_t work = 0;
  double ms = 0;
  for (std::size_t next = std::min(first_work, full_work); next > work;
       next = next_work(work, ms, full_work, limit)) {
    work = next;
    ms = timed_run(work);
  }
  Timing timing{std::move(kernel), static_cast<double>(work), std::move(unit), ms};
  if (work < full_work) timing.full_work = static_cast<double>(full_work);
  return timing;
}

}  // namespace gpudoctor::harness
