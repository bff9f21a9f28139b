#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {

void ecc_error(ProcessScope& scope) {
  constexpr Verdict uncorrected{"the GPU's memory had an error that ECC could not correct",
                                "Drain and reset the GPU, or reboot, then rerun; the program is a "
                                "bystander. If it happens again, have the card replaced."};
  constexpr Verdict worn_out{"the GPU could not retire a bad row of memory",
                             "Take the card out of service and have it replaced."};
  constexpr Verdict contained{
      "a hardware error, or a bad access to another GPU's memory, stopped the program",
      "`sudo dmesg | gpudoctor explain -` shows whether the hardware failed. If it did not, "
      "look for a buffer that a peer had freed, or a rank that died first.",
      Confidence::possible};
  report_xids(scope, {64}, worn_out);
  const bool logged = report_xids(scope, {48, 94, 95, 140, 171, 172}, uncorrected);
  report_codes(scope, {code::ecc_uncorrectable}, uncorrected);
  report_codes(scope, {code::contained}, logged ? uncorrected : contained);
  report_events(scope, {{EventKind::row_remap_failed, worn_out},
                        {EventKind::ecc_uncorrected, uncorrected},
                        {EventKind::row_remap_pending,
                         {"a bad row of memory waits to be retired",
                          "Reset the GPU or reboot when it is idle.", Confidence::confirmed,
                          Severity::warning}}});
  report_xids(scope, {63, 92},
              {"the GPU is correcting or retiring bad memory",
               "Nothing urgent: reset it when it is idle, and watch whether the counts grow.",
               Confidence::confirmed, Severity::warning});
}

}  // namespace gpudoctor::diagnosis
