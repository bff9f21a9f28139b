#pragma once

#include <string_view>

namespace gpudoctor {

enum class Severity { note, warning, error };
enum class Confidence { possible, likely, confirmed };

std::string_view to_string(Severity severity);
std::string_view to_string(Confidence confidence);

}  // namespace gpudoctor
