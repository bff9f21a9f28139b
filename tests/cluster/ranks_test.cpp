#include <gmock/gmock.h>

#include "collectors/program_output.hpp"
#include "diagnosis/diagnose.hpp"
#include "diagnosis/job.hpp"
#include "report/fact_text.hpp"

namespace gpudoctor {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::uint64_t noon = 1'700'000'000'000'000'000;
constexpr std::uint64_t ms = 1'000'000;

Evidence rank_run(int rank, std::vector<Failure> failures = {}, std::vector<Event> events = {}) {
  return {.processes = {{.id = {.pid = 7, .rank = rank, .host = "n" + std::to_string(rank)},
                         .job_size = 4,
                         .recorded = true,
                         .cuda_started = true,
                         .failures = std::move(failures),
                         .events = std::move(events)}},
          .exit = ProgramExit{.code = 1}};
}

Failure failed(int code, std::uint64_t order) {
  return {.call = "cuCtxSynchronize", .code = code, .name = "E", .time = {Clock::wall, order}};
}

Event said(EventKind kind, std::uint64_t order) {
  return {.kind = kind, .quote = Quote{1, "words"}, .time = {Clock::output, order}};
}

std::vector<std::string> errors_of(const std::vector<Evidence>& runs) {
  std::vector<std::string> errors;
  for (const Finding& finding : diagnosis::diagnose(runs)) {
    if (finding.severity != Severity::error) continue;
    std::string& text = errors.emplace_back(finding.id);
    text += " in rank " + std::to_string(finding.process->rank.value_or(-1));
    for (const auto& field : report::fields_of(finding.facts)) text += "; " + field.text;
  }
  return errors;
}

TEST(Ranks, AFaultOfAnotherKindFoldsUnderTheFirst) {
  const auto errors =
      errors_of({rank_run(0, {failed(719, noon + 40 * ms)}),
                 rank_run(1, {failed(999, noon + 9 * ms)}), rank_run(2, {failed(700, noon)})});
  ASSERT_THAT(errors, ElementsAre(HasSubstr("illegal-address in rank 2")));
  EXPECT_THAT(errors[0], HasSubstr("40 ms before rank 0 by their hosts' clocks"));
  EXPECT_THAT(errors[0], HasSubstr("launch-failure in rank 0"));
  EXPECT_THAT(errors[0], HasSubstr("cuda-error in rank 1"));
}

TEST(Ranks, ARefusedLaunchDoesNotExplainAnotherRanksFault) {
  Failure refused{.call = "cuLaunchKernel", .code = 1, .time = {Clock::wall, noon}};
  refused.launch = Launch{.kernel = "k", .grid = {0, 1, 1}, .block = {1, 1, 1}};
  EXPECT_THAT(errors_of({rank_run(0, {refused}), rank_run(1, {failed(700, noon + ms)})}),
              ElementsAre(HasSubstr("launch-config"), HasSubstr("illegal-address in rank 1")));
}

TEST(Ranks, NoneIsFirstAmongRanksThatWereAllKilled) {
  std::vector runs{rank_run(0), rank_run(1)};
  for (Evidence& run : runs) run.exit = ProgramExit{.signal = 9};
  EXPECT_THAT(errors_of(runs), ElementsAre(Not(HasSubstr("first"))));
}

TEST(Ranks, TimeoutsPointToTheRankThatLeftOrIsSilent) {
  const Event timeout = said(EventKind::collective_timed_out, 20);
  std::vector runs{rank_run(0, {}, {timeout}), rank_run(1, {}, {timeout}),
                   rank_run(2, {}, {timeout}), rank_run(3)};
  EXPECT_THAT(errors_of(runs), ElementsAre(HasSubstr("rank 3 reported no timeout")));
  runs[3] = rank_run(3, {}, {said(EventKind::exception_raised, 10)});
  EXPECT_THAT(errors_of(runs), ElementsAre(HasSubstr("collective-timeout in rank 3")));
}

TEST(Ranks, TheJobsLogDoesNotRepeatItsRecordings) {
  Failure quoted = failed(700, 1);
  quoted.quote = Quote{1, "an illegal memory access was encountered"};
  std::vector runs{Evidence{.processes = {{.id = {.rank = 0}, .failures = {quoted}}}}, rank_run(0),
                   rank_run(2, {failed(700, noon)})};
  runs[2].processes[0].suspects = {{.kernel = "blur"}};
  EXPECT_THAT(errors_of(runs), ElementsAre(HasSubstr("illegal-address in rank 2")));
}

TEST(Ranks, RanksOfOtherMachinesKeepWhatTheySaid) {
  Evidence evidence;
  const Event event = said(EventKind::collective_timed_out, 1);
  collectors::add_program_output(evidence,
                                 {{.events = {event}}, {.id = {.rank = 5}, .events = {event}}});
  ASSERT_EQ(evidence.processes.size(), 2U);
  EXPECT_EQ(evidence.processes[1].id.rank, 5);
}

TEST(Ranks, TheCoverageCostsNothingForAHugeJob) {
  std::vector runs{rank_run(1), rank_run(3)};
  for (Evidence& run : runs) run.processes[0].job_size = 2'000'000'000;
  EXPECT_EQ(diagnosis::rank_coverage(runs).missing,
            "ranks 0, 2, 4-1999999999 of 2000000000 are missing");
}

}  // namespace
}  // namespace gpudoctor
