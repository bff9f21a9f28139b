#include <gtest/gtest.h>

#include <random>

#include "compare/machines.hpp"
#include "compare/runs.hpp"
#include "model/json_fields.hpp"
#include "model/usage_error.hpp"
#include "report/formats.hpp"

namespace gpudoctor::compare {
namespace {

class CompareProperty : public ::testing::TestWithParam<unsigned> {
 protected:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  NamedReport some_run() {
    Outcome outcome{.memory = {.peak_bytes = below(1000)},
                    .timings = {.wall_ms = static_cast<double>(below(1000)) / 8}};
    for (const char* id : {"hang", "grid-limit", "memory-leak"}) {
      for (const char* kernel : {"", "k<\"a\">(int)"}) {
        if (below(2) == 0) continue;
        outcome.findings.push_back({.id = id,
                                    .summary = "a: b\n",
                                    .facts = {LogLine{{1, "x: y"}}, Remark{"seen", "z"}},
                                    .kernel = kernel,
                                    .location = Location{Role::launch, {.file = "a.cu", .line = 3}},
                                    .process = ProcessId{.rank = 1},
                                    .ignored = below(4) == 0});
      }
    }
    return {"run.json", {.command = "watch", .outcome = outcome}};
  }

  static NamedReport machine(std::size_t number) {
    return {"probe.json",
            {.command = "probe",
             .devices = {{.name = "G", .memory_total_bytes = 1000, .driver_version = "1"}},
             .machine = Machine{
                 .health = {{.pcie_generation = 5, .pcie_width = 16, .memory_gb_per_s = 100}},
                 .host = "n" + std::to_string(number)}}};
  }

 private:
  std::mt19937 random_{GetParam()};
};

TEST_P(CompareProperty, WhatIsWrittenIsReadBack) {
  for (const NamedReport& each : {some_run(), some_run(), machine(below(9))}) {
    const std::string text = report::to_json(each.report);
    EXPECT_TRUE(is_report(text));
    EXPECT_EQ(report::to_json(parse_report(text)), text);
  }
}

TEST_P(CompareProperty, NewOneWayIsCuredTheOther) {
  for (int round = 0; round < 100; ++round) {
    const NamedReport first = some_run();
    const NamedReport second = some_run();
    const Report forth = compare_runs(first, second, {});
    EXPECT_EQ(forth.outcome.findings.size(),
              compare_runs(second, first, {}).differences->cured.size());
    EXPECT_EQ(forth.outcome.findings.size() + forth.differences->unchanged.size(),
              second.report.outcome.findings.size());

    const Report same = compare_runs(first, first, {0, 0});
    EXPECT_TRUE(same.outcome.findings.empty() && same.differences->cured.empty());
    EXPECT_TRUE(std::ranges::none_of(same.differences->changes, &Change::over_threshold));
  }
}

TEST_P(CompareProperty, TheOneThatWasChangedIsTheOutlier) {
  for (int round = 0; round < 30; ++round) {
    std::vector<NamedReport> fleet;
    for (std::size_t count = 3 + below(20); count-- > 0;) {
      DeviceHealth& health = fleet.emplace_back(machine(count)).report.machine->health[0];
      *health.memory_gb_per_s += static_cast<double>(below(10));
    }
    EXPECT_TRUE(compare_machines(fleet).differences->outliers.empty());
    Report& outlier = fleet[below(fleet.size())].report;
    const std::string topic =
        std::array{"driver", "devices", "memory", "link", "bandwidth", "health"}.at(below(6));
    if (topic == "driver") outlier.devices[0].driver_version = "2";
    if (topic == "devices") outlier.devices.clear();
    if (topic == "memory") outlier.devices[0].memory_total_bytes = 500;
    if (topic == "link") outlier.machine->health[0].pcie_generation = 3;
    if (topic == "bandwidth") outlier.machine->health[0].memory_gb_per_s = 60;
    if (topic == "health") outlier.machine->health[0].remapped_rows = 1;
    const auto found = compare_machines(fleet).differences->outliers;
    ASSERT_EQ(found.size(), 1U) << topic;
    EXPECT_EQ(found[0].topic, topic);
    EXPECT_EQ(found[0].machines, std::vector<std::string>{outlier.machine->host});
  }
}

TEST_P(CompareProperty, AReportCutAnywhereIsDamaged) {
  const std::string text = report::to_json(some_run().report);
  for (int round = 0; round < 50; ++round)
    EXPECT_THROW(parse_report(text.substr(0, below(text.size() - 1))), DamagedInput);
}

TEST_P(CompareProperty, AnyValueAnywhereIsUsedOrRefused) {
  const Json values = Json::parse(R"([null, -1, 1e308, "", "x", [], {}, [[]], true, 4294967297])");
  int used = 0;
  for (int round = 0; round < 200; ++round) {
    const NamedReport whole = below(2) == 0 ? some_run() : machine(1);
    Json json = Json::parse(report::to_json(whole.report));
    Json* place = &json;
    do {
      place = &*std::next(place->begin(), static_cast<std::ptrdiff_t>(below(place->size())));
    } while (place->is_structured() && !place->empty() && below(5) != 0);
    *place = values[below(values.size())];
    try {
      const std::vector<NamedReport> pair{whole, {"changed.json", parse_report(json.dump())}};
      for (const Report& result : {compare_machines(pair), compare_runs(pair[0], pair[1], {0, 0})})
        EXPECT_TRUE(Json::accept(report::to_json(result)) && !report::to_text(result).empty());
      ++used;
    } catch (const UsageError& error) {
      EXPECT_NE(std::string(error.what()).find("report"), std::string::npos);
    }
  }
  EXPECT_GT(used, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, CompareProperty, ::testing::Values(1U, 2U, 3U));

}  // namespace
}  // namespace gpudoctor::compare
