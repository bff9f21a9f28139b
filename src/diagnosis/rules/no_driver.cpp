#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"
#include "diagnosis/weight.hpp"

namespace gpudoctor::diagnosis {

namespace {

Verdict without_module(const ProcessScope& scope) {
  const Event* event = scope.event(EventKind::module_not_loaded);
  if (event != nullptr && event->details.contains("bound_to")) {
    return {"another kernel driver has the GPU",
            "If no virtual machine needs it, take the GPU out of that driver's settings (for "
            "vfio-pci, `ids=` in /etc/modprobe.d or on the kernel's command line) and reboot."};
  }
  if (event != nullptr && event->details.contains("not_installed")) {
    return {"NVIDIA's driver is not installed",
            "Install NVIDIA's driver and reboot; the CUDA toolkit does not include it."};
  }
  return {"NVIDIA's kernel module is not loaded",
          "On the host, run `sudo modprobe nvidia`. If the module is not found, install the "
          "driver, or after a kernel update rebuild it (`sudo dkms autoinstall`). If it is "
          "refused, `sudo dmesg | gpudoctor explain -` says why."};
}

/// Only a GPU that works can fill up or run a faulty kernel.
bool needs_a_driver(const Failure& failure) {
  return is_sticky(failure) || has_code(failure, {code::out_of_memory});
}

}  // namespace

void no_driver(ProcessScope& scope) {
  const bool no_gpu = scope.event(EventKind::no_gpu_on_bus) != nullptr;
  const bool stated = report_events(
      scope, {{EventKind::module_rejected,
               {"this driver does not support the GPU",
                "Install the driver branch, or the open or proprietary module, that the "
                "kernel log names."},
               "unsupported"},
              {EventKind::module_rejected,
               {"the kernel refused to load NVIDIA's module",
                "With Secure Boot, enrol the module's key (mokutil --import) or install "
                "your distribution's signed driver. "
                "Otherwise rebuild the module for this kernel (dkms autoinstall)."}},
              {EventKind::nouveau_bound,
               {"nouveau drives the GPU, and it cannot run CUDA",
                "Install NVIDIA's driver, blacklist nouveau and reboot."}},
              {EventKind::module_not_loaded, without_module(scope)},
              {EventKind::driver_library_missing,
               {"the linker does not find NVIDIA's driver library as libcuda.so",
                "If libcuda.so.1 is there, link libcuda.so to it, or add the toolkit's lib64/stubs "
                "to LIBRARY_PATH. Otherwise install NVIDIA's driver."},
               "link"},
              {EventKind::driver_library_missing,
               {no_gpu ? "this machine has no NVIDIA driver, and no NVIDIA GPU"
                       : "NVIDIA's driver library, libcuda.so.1, is not there",
                no_gpu ? "Use a machine with an NVIDIA GPU. `gpudoctor demo` and "
                         "`gpudoctor explain` work without one."
                       : "Install NVIDIA's driver; the CUDA toolkit does not include "
                         "it. In a container, start it with --gpus all."}}});
  if (stated && scope.failure(needs_a_driver) != nullptr) give_way_if_inferred(scope);
}

}  // namespace gpudoctor::diagnosis
