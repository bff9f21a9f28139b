#pragma once

#include <functional>
#include <map>

#include "single_kernel/task.hpp"

// No driver call gives a fault's address. So a single kernel that hit a guard page is run again
// with longer buffers, to find which were too short and by how much. The rule reads those runs.

namespace gpudoctor::scenario {

using Extras = std::map<std::string, std::uint64_t>;

enum class Rerun {
  clean,
  overran,
  misaligned,  ///< that length moves the buffer's start to where wide accesses fail
  unclear,
};

void search_for_overruns(const single_kernel::LaunchTask& task,
                         const std::function<Rerun(const Extras&)>& rerun);

}  // namespace gpudoctor::scenario
