#include <fmt/format.h>

#include "diagnosis/clues.hpp"
#include "diagnosis/refusal.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {

void empty_grid(ProcessScope& scope) {
  static constexpr const char* fix =
      "Round the grid up, (n + block - 1) / block, and skip the launch when n is 0.";
  report_events(scope, {{EventKind::launch_limit_exceeded,
                         {"a launch was refused: each dimension must be at least 1", fix},
                         "empty"}});
  check_refused_launches(
      scope, [](const Launch& launch, const DeviceLimits&) -> std::optional<Finding> {
        const bool no_blocks = volume(launch.grid) == 0;
        if (!no_blocks && volume(launch.block) != 0) return {};
        return Finding{.summary = fmt::format(
                           "{} was refused: its {} is {}, and each dimension must be at least 1",
                           short_name(launch), no_blocks ? "grid" : "block",
                           format_shape(no_blocks ? launch.grid : launch.block)),
                       .fix = fix};
      });
}

}  // namespace gpudoctor::diagnosis
