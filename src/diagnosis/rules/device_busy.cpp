#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {

void device_busy(ProcessScope& scope) {
  if (report_events(
          scope, {{EventKind::compute_prohibited,
                   {"the GPU's compute mode forbids CUDA",
                    "Have an administrator run `nvidia-smi -c DEFAULT`."}},
                  {EventKind::exclusive_and_taken,
                   {"the GPU is in exclusive mode, and another process has it",
                    "Wait for that process, or choose another GPU with CUDA_VISIBLE_DEVICES."}}}))
    return;
  const bool busy = report_codes(
      scope, {code::device_unavailable},
      {"the GPU is busy or unavailable",
       "Run `gpudoctor probe` to see its compute mode and who uses it. In exclusive mode, "
       "a parent that "
       "touched CUDA shuts out its own workers.",
       Confidence::likely});
  if (busy) scope.give_way();
}

}  // namespace gpudoctor::diagnosis
