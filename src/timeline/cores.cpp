#include "timeline/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "model/text.hpp"
#include "supervisor/process_table.hpp"

namespace gpudoctor::timeline {

std::optional<double> cpu_quota(std::string_view groups, const std::filesystem::path& root) {
  std::optional<double> lowest;
  for (const std::string_view line : split(groups, '\n')) {
    if (!line.starts_with("0::")) continue;
    for (auto group = std::filesystem::path(line.substr(3)).relative_path();;
         group = group.parent_path()) {
      // Without a quota, the first word is "max".
      double quota = 0;
      double period = 0;
      if (std::ifstream file(root / group / "cpu.max"); file >> quota >> period && period > 0)
        lowest = std::min(quota / period, lowest.value_or(quota / period));
      if (group.empty()) break;
    }
  }
  return lowest;
}

std::optional<std::uint64_t> cores_of(pid_t pid) {
  cpu_set_t allowed;
  if (sched_getaffinity(pid, sizeof allowed, &allowed) != 0) return {};
  double cores = CPU_COUNT(&allowed);
  cores = std::min(cores, cpu_quota(supervisor::read_of(pid, "cgroup")).value_or(cores));
  const std::string ranks =
      supervisor::value_in(supervisor::read_of(pid, "environ"), "LOCAL_WORLD_SIZE");
  cores /= std::max(1.0, std::strtod(ranks.c_str(), nullptr));
  return static_cast<std::uint64_t>(std::max(1.0, cores));
}

}  // namespace gpudoctor::timeline
