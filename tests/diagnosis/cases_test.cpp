#include <gmock/gmock.h>

#include <algorithm>

#include "explain.hpp"
#include "model/catalogue.hpp"
#include "model/text.hpp"
#include "model/units.hpp"
#include "report/formats.hpp"
#include "support/command.hpp"

// cases/ has a file for each cause. A case starts with "=== fires: ..." or "=== near miss: ...".
// Its evidence is a log, or the "run" and "process" records of a program watched on an H100. Each
// line that starts with "--> " is text that the printed finding must hold.

namespace gpudoctor::testing {
namespace {

using ::testing::HasSubstr;

struct Case {
  std::string title;
  bool fires = false;
  std::string evidence;
  std::vector<std::string> says;
};

std::vector<Case> cases_of(const std::string& id) {
  const std::string text = read_file(source_root() / "tests/diagnosis/cases" / (id + ".txt"));
  std::vector<Case> cases;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("=== ")) {
      cases.push_back({std::string(line), line.starts_with("=== fires")});
    } else if (line.starts_with("--> ")) {
      cases.back().says.emplace_back(line.substr(4));
    } else {
      cases.back().evidence.append(line).push_back('\n');
    }
  }
  return cases;
}

Evidence evidence_of(const Case& tested) {
  if (!tested.evidence.starts_with('{')) return read_log(tested.evidence);
  const Recording recording = parse_recording(
      "{\"format\":\"gpudoctor-recording\",\"version\":1}\n" + tested.evidence + "{\"end\":true}");
  EXPECT_EQ(recording.damage, "");
  EXPECT_THAT(recording.unknown_kinds, ::testing::IsEmpty());
  Evidence run = recording.runs.at(0);
  run.devices = {
      {.name = "H100",
       .compute_capability = "9.0",
       .memory_total_bytes = 80 * gib,
       .multiprocessors = 132,
       .limits = {{2147483647, 65535, 65535}, {1024, 1024, 64}, 1024, 48 * kib, 227 * kib, 65536}}};
  for (Process& process : run.processes) process.recorded = true;
  return run;
}

class EachCause : public ::testing::TestWithParam<std::string> {};

TEST_P(EachCause, FiresOnItsCases) {
  int count = 0;
  for (const Case& tested : cases_of(GetParam())) {
    if (!tested.fires) continue;
    SCOPED_TRACE(tested.title);
    ++count;
    const auto findings = diagnosis::diagnose(evidence_of(tested));
    ASSERT_FALSE(findings.empty());
    EXPECT_EQ(findings.front().id, GetParam());
    EXPECT_NE(findings.front().fix, "");
    // Without the padding between a label and its text.
    std::string printed = report::to_text({.outcome = {.findings = {findings.front()}}});
    printed.erase(std::unique(printed.begin(), printed.end(),
                              [](char a, char b) { return a == ' ' && b == ' '; }),
                  printed.end());
    EXPECT_FALSE(tested.says.empty());
    for (const std::string& words : tested.says) EXPECT_THAT(printed, HasSubstr(words));
  }
  EXPECT_GT(count, 0);
}

TEST_P(EachCause, StaysQuietOnItsNearMisses) {
  int count = 0;
  for (const Case& tested : cases_of(GetParam())) {
    if (tested.fires) continue;
    ++count;
    for (const Finding& finding : diagnosis::diagnose(evidence_of(tested))) {
      // Another cause may offer it as an alternative.
      const bool offered =
          finding.severity == Severity::note && finding.confidence == Confidence::possible;
      EXPECT_TRUE(finding.id != GetParam() || offered) << tested.title;
    }
  }
  EXPECT_GT(count, 0);
}

INSTANTIATE_TEST_SUITE_P(Diagnosis, EachCause, ::testing::ValuesIn(diagnosis::cause_ids()),
                         [](const auto& id) {
                           std::string name = id.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(Xids, EachGivesTheCauseThatTheCatalogueNames) {
  for (const KnownXid& xid : known_xids()) {
    if (xid.fault == XidFault::consequence || xid.fault == XidFault::handled) continue;
    const auto findings =
        explain("NVRM: Xid (PCI:0000:01:00): " + std::to_string(xid.number) + ", x\n");
    ASSERT_FALSE(findings.empty()) << xid.number;
    EXPECT_EQ(findings.front().id, xid.page.empty() ? "cuda-error" : xid.page) << xid.number;
  }
}

}  // namespace
}  // namespace gpudoctor::testing
