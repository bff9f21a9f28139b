#include "diagnosis/callers.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <ranges>
#include <span>

#include "model/describe.hpp"

namespace gpudoctor::diagnosis {
namespace {

using Stack = std::span<const Frame>;

bool starts_a_test(const Frame& frame) {
  return frame.function == "pytest_pyfunc_call" || frame.function == "_callTestMethod";
}

/// Decorators may lie between the test runner and the test.
std::optional<FailingTest> test_in(Stack stack) {
  const auto runner = std::ranges::find_if(stack, starts_a_test);
  if (runner == stack.end() || runner == stack.begin()) return {};
  const auto inside = Stack(stack.begin(), runner) | std::views::reverse;
  const auto named = std::ranges::find_if(
      inside, [](const Frame& frame) { return frame.function.starts_with("test"); });
  const Frame& test = named != inside.end() ? *named : inside.front();
  return FailingTest{std::filesystem::path(test.file).filename().string() + "::" + test.function};
}

}  // namespace

void add_callers(Finding& finding, bool kills_context) {
  if (!finding.location) return;
  const Site& site = finding.location->site;
  const Stack stack = site.stack;
  const auto own = std::ranges::find_if(stack, [&](const Frame& frame) {
    return frame.file == site.file && frame.line == site.line;
  });
  if (own == stack.end() || !site.has_python()) return;
  std::vector<Fact> facts;
  if (const auto test = test_in(stack); test && kills_context) facts.emplace_back(*test);
  const auto package = std::find_if(stack.begin(), own, [](const Frame& frame) {
    return frame.is_python() && frame.owner == owner::package;
  });
  if (package != own) facts.emplace_back(Remark{"inside", describe(*package)});
  if (!site.fused_operations.empty()) {
    const auto function = std::ranges::find_if(stack.begin(), own, &Frame::is_own_python);
    facts.emplace_back(Remark{
        "compiled",
        fmt::format("torch.compile fused {}{}; TORCH_COMPILE_DISABLE=1 gives the exact line",
                    site.fused_operations, function != own ? " from " + describe(*function) : "")});
  }
  const auto caller = std::ranges::find_if(own + 1, stack.end(), &Frame::is_own_python);
  if (caller != stack.end() && !own->is_python())
    facts.emplace_back(Remark{"called from", describe(*caller)});
  finding.facts.insert(finding.facts.begin(), facts.begin(), facts.end());
}

}  // namespace gpudoctor::diagnosis
