#include <algorithm>

#include "diagnosis/clues.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr const char* summary =
    "a child was forked after CUDA had started, and CUDA cannot be used in it";
constexpr const char* fix =
    "Start workers with spawn or exec (in Python, multiprocessing.set_start_method('spawn')), "
    "or fork before the first CUDA call.";

/// A forked worker that only asks, or frees what it inherited, is harmless.
bool wanted_the_gpu(const Failure& failure) {
  const std::string& call = failure.site.api.empty() ? failure.call : failure.site.api;
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"Malloc", "Alloc", "Launch", "Memcpy", "Memset",
                                              "Create", "Retain", "ModuleLoad"},
      [&](std::string_view word) { return call.find(word) != std::string::npos; });
}

}  // namespace

void fork_after_init(ProcessScope& scope) {
  report_events(scope, {{EventKind::forked_after_init, {summary, fix}}});
  if (!scope.process.forked_after_init) return;
  const auto failures = scope.failures([](const Failure& failure) { return !failure.quote; });
  if (failures.empty()) return;
  const auto wanted = std::ranges::find_if(
      failures, [](const Failure* failure) { return wanted_the_gpu(*failure); });
  const Failure& failure = wanted == failures.end() ? *failures.front() : **wanted;
  scope.explain([](const Failure&) { return true; });
  if (wanted == failures.end() && scope.program_succeeded()) return;
  scope.report({.confidence = wanted == failures.end() ? Confidence::likely : Confidence::confirmed,
                .summary = summary,
                .evidence = {clue(failure)},
                .fix = fix,
                .location = failure.site},
               failure.order);
}

}  // namespace gpudoctor::diagnosis
