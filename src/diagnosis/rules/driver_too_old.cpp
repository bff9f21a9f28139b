#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr const char* fix =
    "Update the driver, or use a build made for an older CUDA. CUDA 12 needs driver 525 or "
    "newer, and CUDA 13 needs 580.";

int major_of(const std::string& version) {
  return static_cast<int>(std::strtol(version.c_str(), nullptr, 10));
}

}  // namespace

void driver_too_old(ProcessScope& scope) {
  if (const Event* event = scope.event(EventKind::toolkit_newer_than_driver)) {
    Verdict verdict{"the driver is older than this program needs", fix};
    if (!event->quote) {
      // Within a major version only PTX is affected.
      const bool across = major_of(detail(*event, "toolkit")) > major_of(detail(*event, "driver"));
      verdict.summary =
          across ? "programs built with the installed toolkit will not run on this driver"
                 : "the installed toolkit is newer than the driver: its PTX will not load";
      verdict.severity = across ? Severity::warning : Severity::note;
    }
    report_events(scope, {{event->kind, verdict}});
    give_way_if_inferred(scope);
  }
  report_codes(scope, {code::insufficient_driver, code::call_requires_newer_driver},
               {"the driver is older than this program's CUDA runtime, or there is none", fix,
                Confidence::likely});
}

}  // namespace gpudoctor::diagnosis
