#include <gmock/gmock.h>

#include <algorithm>

#include "model/usage_error.hpp"
#include "report/formats.hpp"
#include "samples.hpp"

namespace gpudoctor::testing {
namespace {

using report::to_text;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

Report sample(const std::string& name) { return sample_reports().at(name); }

TEST(TextReport, AHealthyRunTakesOneLine) {
  EXPECT_EQ(to_text(sample("healthy")),
            "gpudoctor: No GPU failure seen in 203 launches. Its results were not checked.\n");
}

TEST(TextReport, AFaultComesWithWhatLedUpToIt) {
  EXPECT_THAT(
      to_text(sample("fault"), {.verbose = true}),
      AllOf(HasSubstr("program: ./app 'two words'"),
            HasSubstr("--> src/my blur.cu:41 in main, rank 2 on node7"),
            ContainsRegex("  finished +fill.* 202 +512 x 2 +256"),
            ContainsRegex("not finished +blur.* 1 +37 +96 +src"), HasSubstr("13 GiB → 5.68 GiB")));
}

TEST(TextReport, FreeMemoryShowsItsLowPointThoughAllIsFreedAtTheEnd) {
  Report report = sample("fault");
  report.outcome.free_memory = {{0, 8192}, {1, 1024}, {2, 8192}};
  EXPECT_THAT(to_text(report), HasSubstr("█▂█  8 KiB → 1 KiB → 8 KiB"));
}

TEST(TextReport, AProfileSaysWhatItChangedAndWhatNot) {
  EXPECT_THAT(to_text(sample("profile")),
              AllOf(HasSubstr("GeForce GTX 480: the limits, the memory (1.5 GiB) and the watchdog"),
                    HasSubstr("times are those of the real card, NVIDIA H100"),
                    HasSubstr("the exact memory that contexts and libraries take there")));
}

TEST(TextReport, AFigureNeedsNoUnit) {
  EXPECT_THAT(to_text(sample("fixed")), HasSubstr("calls passed 25, a call 120 ms\n"));
}

TEST(TextReport, FindingsBesideScenariosAreShownOnce) {
  Report report = sample("fixed");
  report.outcome.findings.insert(report.outcome.findings.begin(),
                                 sample("fault").outcome.findings[0]);
  const std::string text = to_text(report);
  EXPECT_THAT(text, AllOf(HasSubstr("error[illegal-address]"), HasSubstr("1 error outside")));
  EXPECT_EQ(text.find("error[context-leak]"), text.rfind("error[context-leak]"));
}

TEST(TextReport, ASweepNamesItsFirstFailureAndALaterPass) {
  EXPECT_THAT(to_text(sample("sweep")),
              AllOf(HasSubstr("Starts to fail at size=7; the value before it, 6, passes."),
                    HasSubstr("not monotonic: size=8 passes again"), HasSubstr("......x..xxx"),
                    ContainsRegex("7 +failed: context-leak +107 ms +473 MiB")));
}

TEST(TextReport, ASweepThatAlwaysOrNeverFailsSaysSo) {
  EXPECT_THAT(to_text(sweep_report(1, [](int) { return true; })),
              HasSubstr("Fails already at size=1,"));
  EXPECT_THAT(to_text(sweep_report(3, [](int) { return false; })),
              HasSubstr("No failure in 3 points, up to size=3."));
  EXPECT_THAT(to_text(sweep_report(0, [](int) { return false; })), HasSubstr("No value of size"));
}

TEST(TextReport, ALongSweepIsFoldedAroundTheChange) {
  EXPECT_THAT(to_text(sample("long-sweep")),
              AllOf(HasSubstr("696 more, the same"), ContainsRegex("700 +passed"),
                    ContainsRegex("701 +failed"), ContainsRegex("1,000 +failed"),
                    Not(HasSubstr("monotonic"))));
}

TEST(TextReport, ASweepThatKeepsChangingStaysShort) {
  const std::string text = to_text(sweep_report(1000, [](int value) { return value % 2 == 0; }));
  EXPECT_LT(std::ranges::count(text, '\n'), 60);
  EXPECT_THAT(text, HasSubstr("970 more points up to 1,000, of which 485 failed"));
}

TEST(TextReport, AnIgnoredCauseIsMarkedInASweep) {
  Report report = sample("sweep");
  report.scenarios[0].variants[0].outcome.findings[0].ignored = true;
  EXPECT_THAT(to_text(report), HasSubstr("context-leak (ignored)"));
}

TEST(TextReport, DifferencesAreSortedUnderHeadings) {
  EXPECT_THAT(to_text(sample("regressed")),
              AllOf(HasSubstr("== New\nerror[illegal-address]"),
                    HasSubstr("== Cured\n   error[context-leak]"),
                    HasSubstr("== Unchanged\n   ignored[serial-kernel]"),
                    HasSubstr("1 new finding, 1 cured, 1 unchanged.")));
  EXPECT_THAT(to_text(sample("slower")),
              AllOf(ContainsRegex("mean/fix +time in all +100 ms +150 ms +[+]50.0% +over"),
                    ContainsRegex("peak memory +0 bytes +2 KiB +from zero")));
  EXPECT_THAT(to_text(sample("machines")), HasSubstr("node3, node9: 550.54; most have 580.159"));
}

TEST(ReportFormat, GoesByTheExtensionInAnyCase) {
  EXPECT_EQ(report::format_for("a.b/REPORT.XML"), &report::to_junit);
  EXPECT_THROW(report::format_for("report.pdf"), UsageError);
}

}  // namespace
}  // namespace gpudoctor::testing
