#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/launch.hpp"

// Puts a framework's device assertions in the user's terms, from the files in assertions/.

namespace gpudoctor::diagnosis {

struct AssertionMeaning {
  std::string summary;
  std::string fix;
  const Launch* launch = nullptr;  ///< set if only one of several suspects fits the assertion
};

/// `printed` is the driver's line. If it is empty, as under pytest, the only suspect must decide.
std::optional<AssertionMeaning> meaning_of_assertion(std::string_view printed,
                                                     std::span<const Launch> suspects);

}  // namespace gpudoctor::diagnosis
