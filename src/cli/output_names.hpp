#pragma once

#include "cli/commands.hpp"

namespace gpudoctor::cli {

/// Fills in %r, %h, %p and %% in the names of reports and of the recording. A rank whose name
/// another rank may have too gets one of its own, and says so.
void resolve_output_names(CommonArguments& common);

bool started_by_launcher();

}  // namespace gpudoctor::cli
