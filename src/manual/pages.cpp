#include "manual/pages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "manual/terminal_text.hpp"
#include "model/catalogue.hpp"
#include "model/embedded_file.hpp"
#include "model/ini.hpp"
#include "model/text.hpp"

namespace gpudoctor::manual {

std::span<const EmbeddedFile> cause_pages();
std::span<const EmbeddedFile> scenario_index();

namespace {

std::optional<int> whole_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

/// Empty if there is no such cause.
std::string cause_page(std::string_view id) {
  const auto pages = cause_pages();
  const auto page = std::ranges::find(pages, id, &EmbeddedFile::name);
  return page == pages.end() ? "" : std::string(page->text);
}

std::string title_of(const KnownError& error) {
  std::string names(error.name);
  if (!error.driver_name.empty() && error.driver_name != error.name) {
    names += fmt::format(", {}", error.driver_name);
  }
  return fmt::format("{} ({} error {})", names, error.library.empty() ? "CUDA" : error.library,
                     error.code);
}

/// The causes whose pages name the error, other than its own.
std::vector<std::string_view> other_causes(const KnownError& error) {
  std::vector<std::string_view> ids;
  for (const EmbeddedFile& page : cause_pages()) {
    const auto names = [&](std::string_view name) {
      return !name.empty() && page.text.find(fmt::format("`{}`", name)) != std::string_view::npos;
    };
    const bool own = page.name == error.page || page.name == "cuda-error";
    if (!own && (names(error.name) || names(error.driver_name))) ids.push_back(page.name);
  }
  return ids;
}

std::string error_page(const KnownError& error, const std::string& remark = "") {
  std::string page = fmt::format("# {}\n\n", title_of(error));
  if (!error.text.empty()) page += fmt::format("It is printed as \"{}\". ", error.text);
  if (error.old_code) {
    page += fmt::format("Before CUDA 10.1 the runtime gave it the number {}. ", *error.old_code);
  }
  page += remark;
  if (const auto others = other_causes(error); !others.empty()) {
    page += fmt::format("See also: {}.", fmt::join(others, ", "));
  }
  if (!page.ends_with('\n')) page += "\n\n";
  return page + cause_page(error.page.empty() ? "cuda-error" : error.page);
}

std::string number_page(int code) {
  const KnownError* today = error_numbered(code);
  const KnownError* once = error_once_numbered(code);
  if (today == nullptr) return once == nullptr ? "" : error_page(*once);
  if (once == nullptr) return error_page(*today);
  return error_page(*today,
                    fmt::format("In a program built before CUDA 10.1, {} meant {} (\"{}\"), "
                                "which is {} today. ",
                                code, once->name, once->text, once->code));
}

std::string_view whose_fault(XidFault fault) {
  switch (fault) {
    case XidFault::application:
      return "The program is usually at fault, not the GPU.";
    case XidFault::driver:
      return "The driver or its firmware is usually at fault.";
    case XidFault::hardware:
      return "The hardware is at fault; a process that the line names is a bystander.";
    case XidFault::handled:
      return "The GPU has dealt with a fault in its hardware.";
    case XidFault::consequence:
      return "It is a consequence, not a cause.";
  }
  return "";
}

std::string xid_page(int number) {
  const KnownXid* xid = xid_numbered(number);
  if (xid == nullptr) return "";
  return fmt::format("# Xid {}\n\nThe kernel module reports: {}. {} {}\n\n{}", number, xid->meaning,
                     whose_fault(xid->fault), xid->advice, cause_page(xid->page));
}

/// "xid:79", "xid 79", "xid79", "cublas:3"
std::string prefixed_number_page(const std::string& topic) {
  const auto digits = topic.find_last_not_of("0123456789") + 1;
  const auto number = whole_number(std::string_view(topic).substr(digits));
  if (!number) return "";
  const std::string prefix = topic.substr(0, std::min(digits, topic.find_first_of(":- ")));
  if (topic.find_first_not_of(":- ", prefix.size()) != digits || topic.starts_with('-')) return "";
  if (prefix == "xid") return xid_page(*number);
  if (prefix.empty() || prefix == "cuda" || prefix == "error") return number_page(*number);
  for (const KnownError& error : known_errors()) {
    if (error.code == *number && lower_case(error.library) == prefix) return error_page(error);
  }
  return "";
}

std::string markdown_for(std::string topic) {
  if (const KnownError* error = error_named(topic)) return error_page(*error);
  if (std::string page = prefixed_number_page(topic); !page.empty()) return page;
  std::ranges::replace(topic, '_', '-');
  return cause_page(topic);
}

}  // namespace

std::optional<std::string> page_for(std::string_view topic) {
  const std::string markdown = markdown_for(lower_case(topic));
  if (markdown.empty()) return std::nullopt;
  return terminal_text(markdown);
}

std::vector<FixedWord> scenarios_for(std::string_view cause) {
  std::vector<FixedWord> names;
  read_ini(scenario_index(), {.entry = [&](std::string_view id, std::string_view list) {
             if (id == cause) std::ranges::copy(split(list, ' '), std::back_inserter(names));
           }});
  return names;
}

void point_to_scenarios(std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    if (auto names = scenarios_for(finding.id); !names.empty())
      finding.facts.emplace_back(SimilarScenarios{std::move(names)});
  }
}

std::vector<std::string> causes() {
  std::vector<std::string> ids;
  for (const EmbeddedFile& page : cause_pages()) ids.emplace_back(page.name);
  return ids;
}

std::vector<std::string> topics() {
  std::vector<std::string> all = causes();
  for (const KnownError& error : known_errors()) {
    all.emplace_back(error.name);
    if (!error.driver_name.empty() && error.driver_name != error.name) {
      all.emplace_back(error.driver_name);
    }
  }
  for (const KnownXid& xid : known_xids()) all.push_back(fmt::format("xid:{}", xid.number));
  return all;
}

}  // namespace gpudoctor::manual
