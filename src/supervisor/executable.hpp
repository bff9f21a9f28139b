#pragma once

#include <string>

namespace gpudoctor::supervisor {

/// Returns why the loader will not preload a library into this command, or "" if it will.
std::string why_not_preloadable(const std::string& command);

}  // namespace gpudoctor::supervisor
