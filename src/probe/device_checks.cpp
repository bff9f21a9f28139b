#include <fmt/format.h>

#include "model/units.hpp"
#include "probe/check.hpp"

namespace gpudoctor::probe {
namespace {

Outcome check_compute_mode(const Readings& readings, const Device& device) {
  const Failure* failure = readings.failure_on(device.index);
  if (device.compute_mode == "default" || failure == nullptr || failure->call != "cuCtxCreate") {
    return passed(device.compute_mode);
  }
  const auto seen =
      fmt::format("device {} is in compute mode {}", device.index, device.compute_mode);
  if (device.compute_mode == "prohibited") return broken(EventKind::compute_prohibited, seen);

  const auto* use = readings.use_of(device);
  if (use != nullptr && !use->processes.empty()) {
    return broken(EventKind::exclusive_and_taken,
                  fmt::format("{} and is used by {}", seen, list_processes(use->processes)));
  }
  if (failure->code != code::device_unavailable) return unknown(device.compute_mode);
  return broken(EventKind::exclusive_and_taken, seen + " and refuses another context");
}

Outcome check_kernel(const Readings& readings, const Device& device) {
  if (const auto* self_test =
          find_by(readings.cuda.self_tests, device.index, &worker::SelfTest::device)) {
    const std::string values = counted(self_test->result.elements, "value");
    if (self_test->result.mismatches == 0)
      return passed("it ran, and all " + values + " are right");
    return failed(
        fmt::format("{} of {} are wrong", format_count(self_test->result.mismatches), values));
  }
  const Failure* failure = readings.failure_on(device.index);
  if (failure == nullptr) {
    return readings.cuda.driver_failure ? failed(readings.cuda.driver_failure->seen)
                                        : unknown("not tried");
  }
  if (failure->code == code::jit_compiler_not_found) {
    const std::string library = "libnvidia-ptxjitcompiler.so.1";
    return broken(EventKind::library_missing, "the driver cannot load its PTX compiler, " + library,
                  LibraryFile{library});
  }
  return failed(fmt::format("{} gave {} ({})", failure->call, failure->name, failure->code));
}

}  // namespace

std::vector<NamedCheck> device_checks(const Readings& readings, const Device& device) {
  return {{"compute mode", check_compute_mode(readings, device)},
          {"kernel", check_kernel(readings, device)}};
}

}  // namespace gpudoctor::probe
