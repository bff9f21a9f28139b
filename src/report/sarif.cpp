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

/// The source file, or else the nearest thing to it that is known.
Json location_of(const Finding& finding, const Report& report) {
  const Site site = finding.location.value_or(Location{}).site;
  std::string file = site.file.empty() ? site.module : site.file;
  if (file.empty() && !report.program.empty()) file = report.program.front();
  Json location = Json::object();
  if (!file.empty()) location["physicalLocation"]["artifactLocation"] = artifact(file);
  if (!site.file.empty() && site.line > 0)
    location["physicalLocation"]["region"]["startLine"] = *site.line;
  const std::string& function = site.function.empty() ? finding.kernel : site.function;
  if (!function.empty()) {
    location["logicalLocations"].push_back(
        {{"fullyQualifiedName", printable(function)}, {"kind", "function"}});
  }
  return location;
}

class Run {
 public:
  explicit Run(const Report& report) : report_(report) {
    for (const Finding& finding : own_findings(report)) add_finding(finding, "");
    for (const ScenarioReport& scenario : report.scenarios) {
      for (const VariantReport& variant : scenario.variants)
        add_variant(variant, scenario.name + '/' + variant.plan.name);
    }
    if (report.differences) add_differences(*report.differences);
    if (program_failed(report))
      notify("warning", "The program " + describe(*report.outcome.program_exit));
    if (!report.outcome.not_examined.empty())
      notify("error", "Not examined: " + report.outcome.not_examined);
    for (const std::string& notice : {replay_notice(report), profile_notice(report)})
      if (!notice.empty()) notify("note", notice);
    for (const std::string& caveat : report.outcome.caveats) notify("note", caveat);
  }

  [[nodiscard]] Json json() const {
    const Json driver{{"name", "gpudoctor"}, {"version", GPUDOCTOR_VERSION}, {"rules", rules_}};
    const Json invocation{{"executionSuccessful", why_not_examined(report_).empty()},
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
    // Where one result has suppressions or a baseline state, all must.
    results_.push_back({{"ruleId", id},
                        {"ruleIndex", index},
                        {"level", level},
                        {"message", message(lines)},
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
    if (const Json location = location_of(finding, report_); !location.empty())
      result["locations"].push_back(location);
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
