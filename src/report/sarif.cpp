#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "model/json_fields.hpp"
#include "model/text.hpp"
#include "report/fields.hpp"
#include "report/formats.hpp"
#include "report/phrases.hpp"
#include "report/summary.hpp"
#include "report/verdict.hpp"

namespace gpudoctor::report {
namespace {

/// In a SARIF message "{0}" is a placeholder and "[text](target)" a link.
Json message(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    if (!text.empty()) text += '\n';
    for (const char c : printable(line)) {
      if (c == '{' || c == '}') text += c;
      if (c == '(' && text.ends_with(']')) text += ' ';
      text += c;
    }
  }
  return Json::object({{"text", text}});
}

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const unsigned char byte : path) {
    const char c = static_cast<char>(byte);
    const bool plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// A log may come from Windows.
Json artifact(std::string path) {
  const bool drive = path.size() > 2 && std::isalpha(static_cast<unsigned char>(path[0])) != 0 &&
                     path[1] == ':' && (path[2] == '\\' || path[2] == '/');
  const bool share = path.starts_with("\\\\");
  if (drive || path.find('/') == std::string::npos) std::ranges::replace(path, '\\', '/');
  const std::string root = drive ? "file:///" + path.substr(0, 2) : share ? "file:/" : "file://";
  const std::string uri = percent_encoded(
      std::filesystem::path(path.substr(drive ? 2 : 0)).lexically_normal().string());
  if (uri.starts_with('/')) return Json::object({{"uri", root + uri}});
  return {{"uri", uri}, {"uriBaseId", "%SRCROOT%"}};
}

/// GitHub refuses a whole file if one result has no location. So without a source line, this is
/// the log's line, the user's script or program, or the input.
std::pair<std::string, std::uint64_t> file_and_line(const Finding& finding, const Report& report) {
  const Site site = finding.location.value_or(Location{}).site;
  if (!site.file.empty()) return {site.file, std::max(site.line.value_or(0), 0)};
  if (const auto* line = finding.find<LogLine>(); line != nullptr && report.source == Source::log) {
    const std::size_t input = line->quote.input.value_or(1) - 1;
    if (input < report.inputs.size() && !report.inputs[input].starts_with('-'))
      return {report.inputs[input], line->quote.line};
  }
  if (!site.module.empty() && site.module.find(".so") == std::string::npos &&
      !site.module.starts_with("python"))
    return {site.module, 0};
  const auto script = std::ranges::find_if(
      report.program, [](const std::string& word) { return word.ends_with(".py"); });
  if (!report.program.empty())
    return {script != report.program.end() ? *script : report.program.front(), 0};
  const bool named = !report.inputs.empty() && !report.inputs.front().starts_with('-');
  return {named ? report.inputs.front() : "gpudoctor-" + report.command, 0};
}

Json location_of(const Finding& finding, const Report& report) {
  const Site site = finding.location.value_or(Location{}).site;
  const auto [file, line] = file_and_line(finding, report);
  Json location = Json::object();
  location["physicalLocation"]["artifactLocation"] = artifact(file);
  if (line > 0) location["physicalLocation"]["region"]["startLine"] = line;
  const std::string& function = site.function.empty() ? finding.kernel : site.function;
  if (!function.empty()) {
    location["logicalLocations"].push_back(
        {{"fullyQualifiedName", printable(function)}, {"kind", "function"}});
  }
  return location;
}

class Run {
 public:
  explicit Run(const Report& report) : report_(report), verdict_(verdict_of(report)) {
    for (const Finding& finding : own_findings(report)) add_finding(finding, "");
    for (const ScenarioReport& scenario : report.scenarios) {
      for (const VariantReport& variant : scenario.variants)
        add_variant(variant, scenario.name + '/' + variant.plan.name);
    }
    if (report.differences) add_differences(*report.differences);
    if (verdict_.program_failed)
      notify("warning", "The program " + describe(*report.outcome.program_exit));
    if (!verdict_.not_examined.empty()) notify("error", "Not examined: " + verdict_.not_examined);
    for (const std::string& notice : {replay_notice(report), profile_notice(report)})
      if (!notice.empty()) notify("note", notice);
    for (const std::string& caveat : report.outcome.caveats) notify("note", caveat);
  }

  [[nodiscard]] Json json() const {
    const Json driver{{"name", "gpudoctor"}, {"version", GPUDOCTOR_VERSION}, {"rules", rules_}};
    const Json invocation{{"executionSuccessful", verdict_.not_examined.empty()},
                          {"toolExecutionNotifications", notifications_}};
    return {{"tool", Json::object({{"driver", driver}})},
            {"invocations", Json::array({invocation})},
            {"results", results_}};
  }

 private:
  Json& add_result(const std::string& id, const std::string& help, std::string_view level,
                   const std::vector<std::string>& lines) {
    const auto known = std::find_if(rules_.begin(), rules_.end(),
                                    [&](const Json& rule) { return rule["id"] == id; });
    const auto index = known - rules_.begin();
    if (known == rules_.end()) rules_.push_back({{"id", id}, {"help", message({help})}});
    // If one result has suppressions or a baseline state, SARIF requires them on every result.
    results_.push_back({{"ruleId", id},
                        {"ruleIndex", index},
                        {"level", level},
                        {"message", message(lines)},
                        {"locations", Json::array({location_of({}, report_)})},
                        {"suppressions", Json::array()}});
    if (report_.differences && !report_.differences->of_machines)
      results_.back()["baselineState"] = "new";
    return results_.back();
  }

  Json& add_finding(const Finding& finding, const std::string& variant) {
    std::vector lines{joined({variant, claim_of(finding)}, ": ")};
    for (const Field& field : fields_of(finding))
      lines.push_back(joined({field.label, field.text}, ": "));
    Json& result =
        add_result(finding.id,
                   fmt::format("Run `gpudoctor explain {}` for the cause and its fix.", finding.id),
                   to_string(finding.severity), lines);
    result["locations"] = Json::array({location_of(finding, report_)});
    if (finding.ignored || finding.expected) {
      result["suppressions"].push_back(
          {{"kind", "external"},
           {"justification",
            finding.ignored ? "ignored with --ignore" : "the scenario sets out to show it"}});
    }
    Json& properties = result["properties"];
    properties["confidence"] = to_string(finding.confidence);
    put_field(properties, "kernel", finding.kernel);
    if (finding.process) put_field(properties, "rank", finding.process->rank);
    return result;
  }

  void add_failed_variant(const std::string& text) {
    add_result("variant-failed", "A variant of a scenario did not do as expected.", "error",
               {text});
  }

  void add_variant(const VariantReport& variant, const std::string& name) {
    for (const Finding& finding : variant.outcome.findings) add_finding(finding, name);
    if (variant.status == Status::failed) {
      add_failed_variant(fmt::format("{} failed: {}", name, variant.reason));
    }
    if (variant.status == Status::skipped)
      notify("error", fmt::format("{} was skipped: {}", name, variant.reason));
    if (variant.sweep) notify("note", fmt::format("{}: {}", name, describe(*variant.sweep)));
  }

  /// A cured finding is left out: a consumer that knows no baselines would raise it again.
  void add_differences(const Differences& differences) {
    for (const Finding& finding : differences.unchanged)
      add_finding(finding, "")["baselineState"] = "unchanged";
    for (const Change& change : differences.changes) {
      if (!change.over_threshold) continue;
      add_result("over-threshold", "A figure grew by more than the threshold.", "error",
                 {describe(change)});
    }
    for (const std::string& name : differences.broken)
      add_failed_variant(name + " fails now, and did not before");
    for (const Outlier& outlier : differences.outliers) {
      add_result("odd-one-out", "Some machines differ from the rest.", "warning",
                 {fmt::format("{} of {}", outlier.topic, describe(outlier))});
    }
  }

  void notify(const char* level, const std::string& text) {
    notifications_.push_back({{"level", level}, {"message", message({text})}});
  }

  const Report& report_;
  Verdict verdict_;
  Json rules_ = Json::array();
  Json results_ = Json::array();
  Json notifications_ = Json::array();
};

}  // namespace

std::string to_sarif(const Report& report) {
  const Json log{{"$schema",
                  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                  "sarif-schema-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", Json::array({Run(report).json()})}};
  return dump_json(log, 2) + '\n';
}

}  // namespace gpudoctor::report
