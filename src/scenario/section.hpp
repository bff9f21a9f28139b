#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "model/json_fields.hpp"
#include "model/text.hpp"
#include "model/usage_error.hpp"

namespace gpudoctor::scenario {

using Strings = std::vector<std::string>;

/// Does the work, and puts the place in front of any UsageError that it throws.
template <typename Work>
auto at_place(const std::string& place, Work work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(place), error.what()));
  }
}

/// An object of a scenario file, which knows its place for error messages.
class Section {
 public:
  Section(const Json& json, std::string place, const Strings& keys)
      : json_(json), place_(std::move(place)) {
    if (!json.is_object()) refuse("", "expected an object");
    for (const auto& [key, value] : json.items()) require_known("", "key", key, keys);
  }

  [[nodiscard]] bool has(const char* key) const {
    return json_.contains(key) && !json_[key].is_null();
  }
  [[nodiscard]] const Json& operator[](const char* key) const { return json_[key]; }
  [[nodiscard]] std::string place_of(std::string_view key) const {
    return key.empty() && !place_.empty() ? place_ : fmt::format("{}/{}", place_, key);
  }

  template <typename T>
  T optional(const char* key, T value = {}) const {
    try {
      get_field(json_, key, value);
    } catch (const Json::exception& error) {
      const std::string_view text = error.what();
      refuse(key, text.substr(text.find("] ") + 2));
    }
    return value;
  }

  void require(const char* key) const {
    if (!has(key) || json_[key].empty() || is_blank(json_[key])) refuse(key, "is missing or empty");
  }

  template <typename T>
  T required(const char* key) const {
    require(key);
    return optional<T>(key);
  }

  /// A number or a string, as text.
  [[nodiscard]] std::string expression(const char* key, const std::string& otherwise = "") const {
    return has(key) ? expression_in(key, json_[key]) : otherwise;
  }

  /// One expression, or a list of them.
  [[nodiscard]] Strings expressions(const char* key, std::size_t fewest, std::size_t most) const {
    require(key);
    const Json list = json_[key].is_array() ? json_[key] : Json::array({json_[key]});
    if (list.size() < fewest || list.size() > most) {
      refuse(key,
             fmt::format("expected {} {} values", fewest == most ? "exactly" : "at most", most));
    }
    Strings all;
    for (const Json& item : list) all.push_back(expression_in(key, item));
    return all;
  }

  void require_known(const char* key, const char* what, const std::string& name,
                     const Strings& known) const {
    if (std::ranges::find(known, name) == known.end())
      refuse(key, unknown_name_message(what, name, known));
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view problem) const {
    throw UsageError(printable(fmt::format("at {}: {}", place_of(key), problem)));
  }

 private:
  static bool is_blank(const Json& value) {
    return value.is_string() && value.get_ref<const std::string&>().empty();
  }

  [[nodiscard]] std::string expression_in(const char* key, const Json& value) const {
    if (value.is_number()) return value.dump();
    if (value.is_boolean()) return value == true ? "1" : "0";
    if (!value.is_string() || is_blank(value))
      refuse(key, "expected a number, or an expression in quotes");
    return value.get<std::string>();
  }

  const Json& json_;
  std::string place_;
};

}  // namespace gpudoctor::scenario
