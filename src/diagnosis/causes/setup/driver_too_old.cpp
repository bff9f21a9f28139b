#include "diagnosis/causes.hpp"
#include "diagnosis/conclusions.hpp"
#include "model/error_codes.hpp"

namespace gpudoctor::diagnosis {
namespace {

int major_of(const std::string& version) {
  return static_cast<int>(std::strtol(version.c_str(), nullptr, 10));
}

void check(ProcessScope& scope) {
  if (const Event* event = scope.event(EventKind::toolkit_newer_than_driver)) {
    Conclusion conclusion{"the driver is older than this program needs"};
    if (!event->quote) {
      // Within a major version only PTX is affected.
      const auto versions = event->as<CudaVersions>();
      const bool across = major_of(versions.toolkit) > major_of(versions.driver);
      conclusion.summary =
          across ? "programs built with the installed toolkit will not run on this driver"
                 : "the installed toolkit is newer than the driver: its PTX will not load";
      conclusion.severity = across ? Severity::warning : Severity::note;
    }
    Candidate* found = report_events(scope, {{event->kind, conclusion}});
    found->ambiguous = found->inferred;
  }
  report_codes(scope, {code::insufficient_driver, code::call_requires_newer_driver},
               {"the driver is older than this program's CUDA runtime, or there is none",
                general_fix, Confidence::likely});
}

}  // namespace

const Cause driver_too_old{
    .id = "driver-too-old",
    .category = Category::start_up,
    .rule = check,
    .fix =
        "Update the driver, or use a build made for an older CUDA. CUDA 12 needs driver 525 or "
        "newer, and CUDA 13 needs 580.",
    .no_faulty_kernel = true,
};

}  // namespace gpudoctor::diagnosis
