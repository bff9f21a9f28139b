#include <gmock/gmock.h>

#include "collectors/collector.hpp"
#include "model/report.hpp"

namespace gpudoctor::collectors {
namespace {

TEST(Collectors, TheReportSaysWhenOneFails) {
  const Collector broken{.name = "read the dump", .collect = [](const RunState&, Evidence&) {
                           throw std::runtime_error("it is empty");
                         }};
  Evidence run;
  collect(broken, {}, run);
  EXPECT_THAT(summarise({&run, 1}, {}).caveats,
              ::testing::ElementsAre("gpudoctor could not read the dump: it is empty."));
}

}  // namespace
}  // namespace gpudoctor::collectors
