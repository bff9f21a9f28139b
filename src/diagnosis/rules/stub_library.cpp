#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {

void stub_library(ProcessScope& scope) {
  constexpr Verdict verdict{"the toolkit's stub library was loaded in place of the driver",
                            "Take the toolkit's stubs folder off LD_LIBRARY_PATH and out of the "
                            "RPATH: it is for linking only."};
  if (!report_events(scope, {{EventKind::stub_library_loaded, verdict}}))
    report_codes(scope, {code::stub_library}, verdict);
}

}  // namespace gpudoctor::diagnosis
