#include "manual/pages.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "diagnosis/diagnose.hpp"
#include "model/catalogue.hpp"
#include "support/command.hpp"

namespace gpudoctor::manual {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string page(std::string_view topic) { return page_for(topic).value_or(""); }

TEST(Causes, EachHasBothARuleAndAPage) {
  EXPECT_THAT(causes(), ::testing::UnorderedElementsAreArray(diagnosis::cause_ids()));
}

TEST(Causes, PointOnlyToScenariosThatExistAndThatTheirPageNames) {
  std::size_t count = 0;
  for (const std::string& id : causes()) {
    for (const std::string& name : scenarios_for(id)) {
      ++count;
      EXPECT_TRUE(std::filesystem::exists(testing::source_root() / "scenarios" / name)) << name;
      EXPECT_THAT(page(id), HasSubstr(name));
    }
  }
  EXPECT_GT(count, 0);
}

TEST(Causes, EachPageHasEveryPartAndNoMarkup) {
  for (const std::string& id : causes()) {
    EXPECT_THAT(page(id), AllOf(::testing::StartsWith(id + "\n"), HasSubstr("\nWhat you see\n"),
                                HasSubstr("\nWhy it happens\n"), HasSubstr("\nHow to confirm it\n"),
                                HasSubstr("\nFix\n"), HasSubstr("\n      "),
                                HasSubstr("\nIgnored on purpose\n"), Not(HasSubstr("`")),
                                Not(HasSubstr(".md)"))));
  }
}

TEST(Catalogue, NamesOnlyPagesThatExist) {
  for (const KnownError& error : known_errors()) {
    EXPECT_TRUE(error.page.empty() || page_for(error.page)) << error.name;
  }
  for (const KnownXid& xid : known_xids()) {
    EXPECT_TRUE(xid.page.empty() || page_for(xid.page)) << xid.number;
  }
}

TEST(Topics, AllHaveAPage) {
  for (const std::string& topic : topics()) EXPECT_TRUE(page_for(topic)) << topic;
}

TEST(Topics, AnErrorLeadsToItsCauseByAnyName) {
  for (const char* topic : {"700", "77", "cudaErrorIllegalAddress", "cuda_error_illegal_address"}) {
    EXPECT_THAT(page(topic),
                AllOf(HasSubstr("CUDA error 700"), HasSubstr(page("illegal-address"))));
  }
  EXPECT_THAT(page("cublas:3"), HasSubstr("CUBLAS_STATUS_ALLOC_FAILED"));
  EXPECT_THAT(page("Xid:79"), HasSubstr(page("gpu-off-bus")));
}

TEST(Topics, ANumberThatChangedGivesBothMeanings) {
  EXPECT_THAT(page("4"),
              AllOf(HasSubstr("cudaErrorCudartUnloading"), HasSubstr("cudaErrorLaunchFailure")));
}

TEST(Topics, OthersHaveNone) {
  for (const char* topic : {"", "-700", "700.log", "998", "xid:", "xid:1000", "xid:a79", "job700",
                            "99999999999999999999"}) {
    EXPECT_FALSE(page_for(topic)) << topic;
  }
}

}  // namespace
}  // namespace gpudoctor::manual
