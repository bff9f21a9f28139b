#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {

namespace {

/// Recorded programs count the devices by trying numbers; one that prints the error meant it.
bool report_bad_ordinal(ProcessScope& scope) {
  return scope.reads_text() &&
         report_codes(
             scope, {code::invalid_device},
             {"the program asked for a GPU number that it cannot see",
              "Visible GPUs are numbered from 0, whatever CUDA_VISIBLE_DEVICES lists. Start "
              "no more processes on a machine than `gpudoctor probe` shows GPUs."});
}

/// Without a way to the real driver, an empty bus is only one more clue to that finding.
bool cannot_tell(ProcessScope& scope) {
  for (Candidate& claim : scope.claims()) {
    Finding& finding = claim.finding;
    if (finding.id != "no-driver" && finding.id != "stub-library" &&
        finding.id != "container-no-gpu")
      continue;
    if (const Event* empty_bus = scope.event(EventKind::no_gpu_on_bus)) {
      finding.evidence.push_back(clue(*empty_bus));
      if (finding.id != "no-driver")
        finding.fix += " The machine also needs an NVIDIA GPU, and shows none.";
    }
    return true;
  }
  return false;
}

}  // namespace

void no_device(ProcessScope& scope) {
  if (cannot_tell(scope)) return;
  if (report_events(
          scope,
          {{EventKind::devices_hidden,
            {"CUDA_VISIBLE_DEVICES hides every GPU",
             "Unset CUDA_VISIBLE_DEVICES, or set it to a GPU that exists. Under a scheduler, ask "
             "for a GPU (--gres=gpu:1)."}},
           {EventKind::device_node_denied,
            {"this user may not open the GPU's device nodes",
             "Join the group that owns /dev/nvidia* (often video), or ask the scheduler or "
             "container for the GPU."}},
           {EventKind::device_node_missing,
            {"the GPU's device nodes are missing",
             "Run `sudo nvidia-modprobe -u -c 0`. In a container, start it with --gpus all."}},
           {EventKind::mig_without_instances,
            {"MIG is on, but no instance exists for CUDA to use",
             "Have an administrator create an instance (nvidia-smi mig -cgi PROFILE -C) or turn "
             "MIG off."}},
           {EventKind::no_gpu_on_bus,
            {"there is no NVIDIA GPU on the PCI bus",
             "Use a machine with an NVIDIA GPU, or pass one through to this virtual machine."}}}))
    return;
  constexpr Verdict none{"the driver shows this process no GPU",
                         "Run `gpudoctor probe` in the same environment: it checks "
                         "CUDA_VISIBLE_DEVICES, the device nodes and the module."};
  if (report_events(scope, {{EventKind::adapter_failed,
                             {"the kernel module could not start the GPU",
                              "Power-cycle the machine. Then check the card's power, and Above 4G "
                              "Decoding in the firmware or the virtual machine."}}}) ||
      report_codes(scope, {code::no_device}, none) ||
      report_events(scope, {{EventKind::no_gpu_found, none}}) || report_bad_ordinal(scope)) {
    scope.give_way();
  }
}

}  // namespace gpudoctor::diagnosis
