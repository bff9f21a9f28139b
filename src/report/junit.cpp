#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "model/text.hpp"
#include "report/phrases.hpp"
#include "report/summary.hpp"
#include "report/text_parts.hpp"
#include "report/verdict.hpp"

// The file holds a failure or an error exactly when the exit code is not 0.

namespace gpudoctor::report {
namespace {

struct Case {
  std::string name;
  std::string result;  ///< "failure", "error", "skipped", or empty for a pass
  std::string message;
  std::string text;  ///< from a TextWriter, so it is printable
  std::optional<double> ms;
  Site site;
};

struct Suite {
  std::string name;
  std::vector<Case> cases;
  std::optional<double> ms;
  std::string text;
};

/// Beyond control characters, XML has no way to write U+FFFE and U+FFFF.
std::string for_xml(std::string text) {
  for (const std::string_view banned : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (auto at = text.find(banned); at != std::string::npos; at = text.find(banned, at))
      text.replace(at, banned.size(), "\xef\xbf\xbd");
  }
  return text;
}

Case finding_case(const Finding& finding, const Gate& gate) {
  TextWriter page({});
  write_finding(page, finding);
  const auto* failing = finding.find<FailingTest>();
  Case test{.name = joined({finding.id, failing != nullptr ? failing->name : finding.kernel}, ": "),
            .message = (finding.ignored ? "ignored: " : "") + claim_of(finding),
            .text = page.text(),
            .site = finding.location.value_or(Location{}).site};
  if (finding.ignored) test.result = "skipped";
  if (gate.fails(finding)) test.result = "failure";
  return test;
}

void add_differences(std::vector<Case>& cases, const Differences& differences, const Gate& gate) {
  for (const Change& change : differences.changes) {
    cases.push_back({joined({figure_name(change), change.subject}, " of "),
                     change.over_threshold ? "failure" : "", describe(change)});
  }
  for (const std::string& name : differences.broken)
    cases.push_back({name, "failure", "It fails now, and did not before"});
  for (const Outlier& outlier : differences.outliers)
    cases.push_back(
        {"odd " + outlier.topic, outliers_fail(gate) ? "failure" : "", describe(outlier)});
}

Suite command_suite(const Report& report) {
  Suite suite{.name = report.command};
  auto& cases = suite.cases;
  const Gate& gate = report.gate;
  const Verdict verdict = verdict_of(report);
  for (const Finding& finding : own_findings(report)) cases.push_back(finding_case(finding, gate));
  if (report.differences) add_differences(cases, *report.differences, gate);
  if (verdict.program_failed)
    cases.push_back(
        {"program", "failure", "The program " + describe(*report.outcome.program_exit)});
  // Most consumers count a file with nothing but skipped cases as a success.
  if (!verdict.not_examined.empty())
    cases.push_back({"examined", verdict.exit_code == 0 ? "skipped" : "error",
                     "Not examined: " + verdict.not_examined});
  if (!report.scenarios.empty()) return suite;
  if (verdict.result == Verdict::Result::passed)
    cases.push_back({"examined", "", conclusion(report)});
  suite.ms = report.outcome.timings.wall_ms;
  suite.text = to_text(report);
  return suite;
}

Suite scenario_suite(const Report& report, const ScenarioReport& scenario) {
  Suite suite{.name = scenario.name,
              .text = printable(joined({replay_notice(report), profile_notice(report)}, " "))};
  for (const VariantReport& variant : scenario.variants) {
    TextWriter page({});
    write_variant(page, scenario, variant);
    const auto ms = variant.outcome.timings.wall_ms;
    Case test{variant.plan.name, "", variant.reason, page.text(), ms};
    if (variant.status != Status::passed)
      test.result = variant.status == Status::failed ? "failure" : "skipped";
    suite.cases.push_back(std::move(test));
    suite.ms = suite.ms.value_or(0) + ms.value_or(0);
  }
  return suite;
}

void set(pugi::xml_node node, const char* name, std::string_view value) {
  if (!value.empty()) node.append_attribute(name) = for_xml(printable(value)).c_str();
}

void set_time(pugi::xml_node node, std::optional<double> ms) {
  set(node, "time", fmt::format("{:.3f}", ms.value_or(0) / 1000));
}

void set_counts(pugi::xml_node node, std::span<const Suite> suites) {
  std::map<std::string, std::size_t> results;
  std::size_t tests = 0;
  for (const Suite& suite : suites) {
    tests += suite.cases.size();
    for (const Case& test : suite.cases) ++results[test.result];
  }
  node.append_attribute("tests") = tests;
  node.append_attribute("failures") = results["failure"];
  node.append_attribute("errors") = results["error"];
  node.append_attribute("skipped") = results["skipped"];
}

void append_case(pugi::xml_node parent, const Case& test, const std::string& name) {
  pugi::xml_node node = parent.append_child("testcase");
  set(node, "name", name);
  set(node, "classname", parent.attribute("name").value());
  set(node, "file", test.site.file);
  if (test.site.line) node.append_attribute("line") = *test.site.line;
  set_time(node, test.ms);
  pugi::xml_node detail =
      node.append_child(test.result.empty() ? "system-out" : test.result.c_str());
  if (!test.result.empty()) set(detail, "message", test.message);
  detail.text() = for_xml(test.text.empty() ? printable(test.message) : test.text).c_str();
}

void append_suite(pugi::xml_node root, const Suite& suite) {
  pugi::xml_node node = root.append_child("testsuite");
  set(node, "name", "gpudoctor." + suite.name);
  set_counts(node, {&suite, 1});
  set_time(node, suite.ms);
  // Names must be unique, because some consumers keep only one case of each name.
  std::map<std::string, int> seen;
  for (const Case& test : suite.cases) {
    const int number = ++seen[test.name];
    append_case(node, test, number > 1 ? fmt::format("{} ({})", test.name, number) : test.name);
  }
  if (!suite.text.empty()) node.append_child("system-out").text() = for_xml(suite.text).c_str();
}

}  // namespace

std::string to_junit(const Report& report) {
  std::vector suites{command_suite(report)};
  if (suites.front().cases.empty()) suites.clear();
  for (const ScenarioReport& scenario : report.scenarios)
    suites.push_back(scenario_suite(report, scenario));

  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");
  const pugi::xml_node root = document.append_child("testsuites");
  set(root, "name", "gpudoctor");
  set_counts(root, suites);
  set_time(root, report.outcome.timings.wall_ms);
  for (const Suite& suite : suites) append_suite(root, suite);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace gpudoctor::report
