#include "diagnosis/weight.hpp"

#include <algorithm>

#include "diagnosis/codes.hpp"

namespace gpudoctor::diagnosis {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

/// Nobody copies or launches to find out whether it works: data or work was lost.
bool loses_work(const Failure& failure) {
  return starts_with_any(failure.call, {"cuMemcpy", "cuMemset", "cuLaunch", "cuGraphLaunch"}) ||
         failure.site.api.starts_with("cudaLaunch");
}

}  // namespace

bool is_probe(const Failure& failure) {
  if (has_code(failure,
               {code::deinitialized, code::not_ready, code::peer_access_already_enabled})) {
    return true;
  }
  if (failure.quote || is_sticky(failure)) return false;
  // The runtime makes its context only once a call has failed for the lack of one.
  if (has_code(failure, {code::invalid_context}) && failure.succeeded_afterwards) return true;
  return starts_with_any(
      failure.call,
      {"cuCtxGet", "cuDeviceGet", "cuDevicePrimaryCtxGetState", "cuPointerGet", "cuGetProcAddress",
       "cuGetExportTable", "cuGetError", "cuMemGetAddress", "cuMemHostGet", "cuMemRetain",
       "cuFuncGet", "cuKernelGetName", "cuKernelGetParamInfo", "cuKernelGetAttribute",
       "cuStreamGet", "cuStreamIsCapturing"});
}

bool is_sticky(const Failure& failure) {
  return has_code(failure, {code::illegal_address, code::launch_timeout, code::assertion,
                            code::hardware_stack_error, code::illegal_instruction,
                            code::misaligned_address, code::invalid_address_space, code::invalid_pc,
                            code::launch_failed, code::tensor_memory_leak});
}

Severity severity_of(const ProcessScope& scope, const Failure& failure) {
  if (failure.quote) {
    const bool went_on = scope.program_succeeded() || failure.succeeded_afterwards;
    return went_on ? Severity::note : Severity::error;
  }
  if (!scope.process.recorded) return Severity::error;
  if (loses_work(failure) && failure.site.library.empty()) return Severity::error;
  if (failure.launched_afterwards) return Severity::note;
  const bool went_on =
      failure.succeeded_afterwards || failure.allocated_afterwards || !failure.site.library.empty();
  return went_on && scope.program_succeeded() ? Severity::note : Severity::error;
}

}  // namespace gpudoctor::diagnosis
