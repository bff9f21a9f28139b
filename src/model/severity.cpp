#include "model/severity.hpp"

#include <array>

namespace gpudoctor {

std::string_view to_string(Severity severity) {
  constexpr std::array<std::string_view, 3> names{"note", "warning", "error"};
  return names.at(static_cast<std::size_t>(severity));
}

std::string_view to_string(Confidence confidence) {
  constexpr std::array<std::string_view, 3> names{"possible", "likely", "confirmed"};
  return names.at(static_cast<std::size_t>(confidence));
}

}  // namespace gpudoctor
