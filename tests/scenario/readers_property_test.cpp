#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "../logs/seed.hpp"
#include "model/usage_error.hpp"
#include "npy_text.hpp"
#include "scenario/scenario.hpp"
#include "single_kernel/npy.hpp"
#include "single_kernel/signature.hpp"
#include "support/command.hpp"

// Whatever is done to a good file, its reader gives a result or a UsageError.

namespace gpudoctor::testing {
namespace {

void survives_damage(const std::string& good, const std::function<void(const std::string&)>& read) {
  const auto reads = [&](const std::string& text) {
    try {
      read(text);
      return true;
    } catch (const UsageError&) {
      return false;
    }
  };
  ASSERT_TRUE(reads(good));
  for (std::size_t length = 0; length < good.size(); ++length) reads(good.substr(0, length));

  const auto property = [&] {
    std::string text = good;
    for (int edits = *rc::gen::inRange(1, 5); edits > 0; --edits) {
      const auto at =
          *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, text.size()));
      text[at] = *rc::gen::oneOf(rc::gen::arbitrary<char>(),
                                 rc::gen::elementOf(std::string("{}[](),:\"'09-")));
    }
    reads(text);
  };
  EXPECT_TRUE(rc::check(property));
}

TEST(ReaderProperty, ScenarioFile) {
  survives_damage(read_file(source_root() / "docs/examples/replicas.json"),
                  scenario::parse_scenario);
}

TEST(ReaderProperty, KernelSource) {
  survives_damage(read_file(source_root() / "docs/examples/replicas.cu"),
                  [](const std::string& text) {
                    single_kernel::choose_kernel(single_kernel::kernels_in_source(text), "");
                  });
}

TEST(ReaderProperty, Ptx) {
  survives_damage(".entry a(.param .u64 p, .param .b8 q[4]) { ret; } .entry _Z1bPfi() {}",
                  [](const std::string& text) {
                    single_kernel::choose_kernel(single_kernel::kernels_in_ptx(text), "a");
                  });
}

TEST(ReaderProperty, NpyNeverPromisesMoreThanItHolds) {
  survives_damage(npy_text("<f8", "(3, 2)", 48), [](const std::string& text) {
    const single_kernel::NpyLayout layout = single_kernel::parse_npy(text);
    EXPECT_LE(layout.data_offset + layout.count * layout.element->bytes, text.size());
  });
}

}  // namespace
}  // namespace gpudoctor::testing
