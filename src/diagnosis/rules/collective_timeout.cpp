#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {

// What takes all the ranks to see is in waiting_ranks.cpp.
void collective_timeout(ProcessScope& scope) {
  constexpr Verdict verdict{
      "a collective timed out while waiting for another rank",
      "Find the rank that failed or stopped first, in the logs of all ranks. If none did, check "
      "that every rank makes the same collective calls, and the network with NCCL_DEBUG=INFO."};
  if (!report_events(scope, {{EventKind::collective_timed_out, verdict}})) return;
  scope.explain([](const Failure& failure) { return failure.library == "NCCL"; });
}

}  // namespace gpudoctor::diagnosis
