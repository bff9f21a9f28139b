#include <gmock/gmock.h>

#include "explain.hpp"

namespace gpudoctor::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

Launch launch_at(const char* kernel, int line) {
  return {.kernel = kernel, .site = {.file = "solver.cu", .line = line}};
}

std::vector<std::string> remarks_on_fault_in(std::vector<Launch> suspects) {
  const Process process{.recorded = true,
                        .failures = {{.code = 700, .time = {Clock::wall, 5}}},
                        .suspects = std::move(suspects)};
  const auto findings = diagnosis::diagnose({.processes = {process}});
  std::vector<std::string> remarks;
  for (const Fact& fact : findings.at(0).facts) {
    if (const auto* remark = std::get_if<Remark>(&fact)) remarks.push_back(remark->text);
  }
  return remarks;
}

TEST(Suspects, SayThatTheLineIsOneOfSeveralOnlyWhereItIs) {
  const auto doubts_line = Contains(HasSubstr("several lines launched this kernel"));
  EXPECT_THAT(remarks_on_fault_in({launch_at("blur", 10), launch_at("blur", 20)}), doubts_line);
  EXPECT_THAT(remarks_on_fault_in({launch_at("blur", 10), launch_at("blur", 10)}),
              Not(doubts_line));
  EXPECT_THAT(remarks_on_fault_in({launch_at("blur", 10), launch_at("sum", 20)}), Not(doubts_line));
}

}  // namespace
}  // namespace gpudoctor::testing
