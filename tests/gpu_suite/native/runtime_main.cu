#include "runtime.cuh"

int main(int argc, char** argv) {
  using namespace gpu_suite;
  Cases cases;
  for (auto group : {fault_cases(), graph_cases(), healthy_cases(), launch_cases(), memory_cases(),
                     queue_cases()}) {
    cases.merge(group);
  }
  return run_case(cases, argc, argv);
}
