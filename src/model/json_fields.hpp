#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <algorithm>
#include <functional>
#include <span>
#include "model/words.hpp"

// Maps structs to JSON. Unknown values are left out, and a missing key leaves the default, so files
// of an earlier release still open after a member is added.

namespace gpudoctor {

using Json = nlohmann::ordered_json;

template <typename T>
void put_field(Json& object, const char* key, const T& value) {
  if constexpr (requires { value.has_value(); }) {
    if (value) object[key] = *value;
  } else if constexpr (requires(T container) { container.clear(); }) {
    if (!value.empty()) object[key] = value;
  } else {
    Json converted = value;
    if (!converted.empty()) object[key] = std::move(converted);
  }
}

/// The library casts a number such as 7e19 to an integer unchecked, which is undefined.
template <typename T>
void require_in_range(const Json& json) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (json.is_number_float() && (json.get<double>() < static_cast<double>(Limits::min()) ||
                                   json.get<double>() >= static_cast<double>(Limits::max()))) {
      throw std::invalid_argument("a number is out of range");
    }
  } else if constexpr (requires(T value) { value.has_value(); }) {
    require_in_range<typename T::value_type>(json);
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const Json& item : json) require_in_range<typename T::mapped_type>(item);
  } else if constexpr (requires { requires std::is_integral_v<typename T::value_type>; }) {
    for (const Json& item : json) require_in_range<typename T::value_type>(item);
  }
}

template <typename T>
void get_field(const Json& object, const char* key, T& value) {
  const auto& members = object.get_ref<const Json::object_t&>();
  const auto found = members.find(key);
  if (found == members.end() || found->second.is_null()) return;
  require_in_range<T>(found->second);
  if constexpr (requires { value.has_value(); }) {
    value = found->second.template get<typename T::value_type>();
  } else {
    value = found->second.template get<T>();
  }
}

/// The enumerator whose name the JSON holds, if there is one.
template <typename Enum>
std::optional<Enum> enumerator(std::span<const std::string_view> names, const Json& json) {
  const auto found = std::ranges::find(names, json.get<std::string>());
  if (found == names.end()) return {};
  return static_cast<Enum>(found - names.begin());
}

template <typename Tag>
void to_json(Json& json, const TaggedString<Tag>& word) {
  json = static_cast<const std::string&>(word);
}

template <typename Tag>
void from_json(const Json& json, TaggedString<Tag>& word) {
  word = json.get<std::string>();
}

struct StringVisitor {
  std::function<void(std::string&)> text;
  std::function<void(std::string&)> host;
  std::function<void(std::string&)> source = [](std::string&) {};
};

/// Visits the strings of a value, however deep, apart from fixed words.
template <typename T>
void each_string(T& value, const StringVisitor& visitor) {
  if constexpr (std::is_same_v<T, HostName>) {
    visitor.host(value);
  } else if constexpr (std::is_same_v<T, PrivateText>) {
    visitor.source(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (!value.empty()) visitor.text(value);
  } else if constexpr (std::is_scalar_v<T> || std::is_same_v<T, FixedWord>) {
    return;
  } else if constexpr (requires { value.has_value(); }) {
    if (value) each_string(*value, visitor);
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (auto& [key, item] : value) each_string(item, visitor);
  } else if constexpr (requires { value.begin(); }) {
    for (auto& item : value) each_string(item, visitor);
  } else {
    each_member_string(value, visitor);
  }
}

/// Allows comments. Throws std::exception for bad JSON, and for nesting that could exhaust the
/// stack.
inline Json parse_json(std::string_view text) {
  constexpr int deepest = 64;
  const auto check_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > deepest) throw std::invalid_argument("it is nested more than 64 deep");
    return true;
  };
  return Json::parse(text, check_depth, true, true);
}

/// Text from programs may hold invalid UTF-8, which must not make a file unwritable.
inline std::string dump_json(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gpudoctor

// NOLINTBEGIN(bugprone-macro-parentheses): Type is a type
#define GPUDOCTOR_JSON_DECLARE(Type)                        \
  void to_json(Json& json, const Type& value);              \
  void from_json(const Json& json, Type& value);            \
  bool has_key(const Type& value, std::string_view wanted); \
  void each_member_string(Type& value, const StringVisitor& visitor)

/// Each further argument is `key("name", v.member)`. Stored files hold the names, so a member can
/// be renamed and its key cannot.
#define GPUDOCTOR_JSON(Type, ...)                                                                  \
  void to_json(Json& json, const Type& v) {                                                        \
    json = Json::object();                                                                         \
    const auto key = [&](const char* name, const auto& member) { put_field(json, name, member); }; \
    __VA_ARGS__;                                                                                   \
  }                                                                                                \
  void from_json(const Json& json, Type& v) {                                                      \
    const auto key = [&](const char* name, auto& member) { get_field(json, name, member); };       \
    __VA_ARGS__;                                                                                   \
  }                                                                                                \
  bool has_key(const Type& v, std::string_view wanted) {                                           \
    bool found = false;                                                                            \
    const auto key = [&](const char* name, const auto&) { found = found || name == wanted; };      \
    __VA_ARGS__;                                                                                   \
    return found;                                                                                  \
  }                                                                                                \
  void each_member_string(Type& v, const StringVisitor& visitor) {                                 \
    const auto key = [&](const char*, auto& member) { each_string(member, visitor); };             \
    __VA_ARGS__;                                                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
