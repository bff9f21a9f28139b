#include <fmt/format.h>

#include "diagnosis/clues.hpp"
#include "diagnosis/memory_breakdown.hpp"
#include "diagnosis/rules.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

// No device or host has this much, so such a size was never meant.
constexpr std::uint64_t absurd_bytes = std::uint64_t{1} << 56;

}  // namespace

void allocation_size_overflow(ProcessScope& scope) {
  const auto exhaustion = find_exhaustion(scope);
  if (!exhaustion || exhaustion->figures.requested_bytes < absurd_bytes) return;
  const std::uint64_t requested = *exhaustion->figures.requested_bytes;
  const auto as_signed = static_cast<std::int64_t>(requested);
  report_exhaustion(
      scope, *exhaustion,
      {.confidence = as_signed < 0 ? Confidence::confirmed : Confidence::likely,
       .summary = fmt::format("a request for {} is no real size: an integer overflowed",
                              format_bytes(requested)),
       .evidence = {{"size", as_signed < 0 ? fmt::format("{:#x} is {} as a signed number",
                                                         requested, as_signed)
                                           : fmt::format("{:#x}", requested)},
                    {ruled_out, "a shortage: no device has that much"}},
       .fix =
           "Compute the size in size_t from its first factor on: size_t(rows) * cols * sizeof(T). "
           "Check that no factor is negative or uninitialised."});
}

}  // namespace gpudoctor::diagnosis
