#include <fmt/format.h>

#include <algorithm>

#include "model/units.hpp"
#include "probe/check.hpp"

namespace gpudoctor::probe {
namespace {

std::string addresses(const std::vector<PciGpu>& gpus) {
  std::vector<std::string> all(gpus.size());
  std::ranges::transform(gpus, all.begin(), &PciGpu::address);
  return fmt::format("{}", fmt::join(all, ", "));
}

bool has_nodes(const System& system) { return system.control_node || !system.gpu_nodes.empty(); }

bool host_has_gpu(const System& system) {
  return system.platform == Platform::jetson || !system.gpus.empty() || system.module_loaded;
}

Outcome report_unreachable(const worker::NvmlStatus& nvml) {
  Outcome outcome = failed("");
  for (const worker::UnreachableGpu& gpu : nvml.unreachable) {
    const std::string seen =
        gpu.lost
            ? fmt::format("NVML reports GPU {} of {} as lost", gpu.index, nvml.gpus)
            : fmt::format("NVML cannot open GPU {} of {}: {}", gpu.index, nvml.gpus, gpu.error);
    outcome.detail += (outcome.detail.empty() ? "" : "; ") + seen;
    outcome.events.push_back({.kind = gpu.lost          ? EventKind::gpu_fell_off_bus
                                      : gpu.lacks_power ? EventKind::gpu_lacks_power
                                                        : EventKind::gpu_unreachable,
                              .seen = seen});
  }
  return outcome;
}

Outcome check_bus(const Readings& readings) {
  const System& system = readings.system;
  if (system.platform == Platform::wsl2) return not_applicable("Windows owns the GPU under WSL2");
  if (system.platform == Platform::jetson) return not_applicable("a Jetson's GPU is on its chip");
  // The log goes back to the boot, so it counts only while NVML cannot reach every GPU either.
  const bool may_explain =
      !readings.cuda_started() && readings.start_error() != code::stub_library &&
      readings.nvml.uses.size() < std::max<std::size_t>(readings.nvml.nvml.gpus, 1);
  if (may_explain && !readings.log.fell_off_bus.empty()) {
    return broken(EventKind::gpu_fell_off_bus, "the kernel log says: " + readings.log.fell_off_bus);
  }
  if (!readings.nvml.nvml.unreachable.empty()) return report_unreachable(readings.nvml.nvml);
  if (!system.gpus.empty()) {
    return passed(counted(system.gpus.size(), "NVIDIA GPU") + " at " + addresses(system.gpus));
  }
  if (!system.bus_readable) return unknown("/sys/bus/pci/devices cannot be read");
  const std::string none = "/sys/bus/pci/devices lists no NVIDIA GPU (vendor 0x10de)";
  if (readings.module_answered() || !system.gpu_nodes.empty()) {
    return unknown(none + ", as in many sandboxes");
  }
  return broken(EventKind::no_gpu_on_bus, none);
}

/// A GPU that another driver has claimed, where that leaves none for NVIDIA's.
const PciGpu* claimed_by_another_driver(const System& system) {
  const auto claimed = [](const PciGpu& gpu) {
    return !gpu.driver.empty() && gpu.driver != "nvidia";
  };
  if (system.gpus.empty() || !std::ranges::all_of(system.gpus, claimed)) return nullptr;
  return &system.gpus.front();
}

Outcome check_module(const Readings& readings) {
  const System& system = readings.system;
  if (system.platform == Platform::wsl2) return not_applicable("WSL2 uses the driver of Windows");
  if (system.platform == Platform::jetson) return not_applicable("a Jetson's comes with JetPack");
  const PciGpu* claimed = readings.module_answered() ? nullptr : claimed_by_another_driver(system);
  if (claimed != nullptr) {
    const bool nouveau = claimed->driver == "nouveau" || claimed->driver.starts_with("nova");
    return broken(nouveau ? EventKind::nouveau_bound : EventKind::module_not_loaded,
                  fmt::format("the GPU at {} is bound to the {} driver, not to nvidia",
                              claimed->address, claimed->driver),
                  BoundDriver{claimed->driver});
  }
  if (system.module_loaded) {
    if (!readings.module_answered() && !readings.log.adapter_failed.empty()) {
      return failed("it is loaded, but the kernel log says: " + readings.log.adapter_failed);
    }
    const std::string version = readings.module_version();
    return passed(version.empty() ? "nvidia is loaded" : "nvidia " + version);
  }
  const std::string absent = "neither /proc/driver/nvidia nor /sys/module/nvidia exists";
  if (readings.module_answered() || (has_nodes(system) && !system.modules_listed)) {
    return unknown(absent + ", as in many sandboxes");
  }
  if (system.gpus.empty()) return system.modules_listed ? failed(absent) : unknown(absent);

  const auto seen = fmt::format("an NVIDIA GPU is at {}, but {}", addresses(system.gpus), absent);
  if (readings.library_missing()) {
    return broken(EventKind::driver_not_installed, seen + ", and libcuda.so.1 is not found either");
  }
  if (!readings.log.module_rejected.empty()) {
    return broken(EventKind::module_rejected,
                  seen + ", and the kernel log says: " + readings.log.module_rejected);
  }
  return broken(EventKind::module_not_loaded, seen);
}

/// The node that a program would miss first; empty where all are there.
std::string missing_node(const System& system) {
  if (system.platform == Platform::wsl2) return system.control_node ? "" : "/dev/dxg";
  if (!system.control_node) return "/dev/nvidiactl";
  if (system.gpu_nodes.empty()) return "/dev/nvidia0";
  return system.memory_node ? "" : "/dev/nvidia-uvm";
}

const DeviceNode* denied_node(const System& system) {
  if (system.control_node && !system.control_node->usable) return &*system.control_node;
  // A scheduler denies access to other jobs' GPUs, so one usable node is enough.
  if (!system.gpu_nodes.empty() && std::ranges::none_of(system.gpu_nodes, &DeviceNode::usable)) {
    return &system.gpu_nodes.front();
  }
  return system.memory_node && !system.memory_node->usable ? &*system.memory_node : nullptr;
}

/// A hang, a crash and several errors have causes of their own, whatever is wrong with the nodes.
bool nodes_may_explain(const Readings& readings) {
  if (readings.cuda_started() || readings.cuda.driver_failure) return false;
  if (!readings.module_answered()) return true;
  // NVML works, so only the node that CUDA alone needs is in doubt.
  const int code = readings.start_error();
  return code != 0 && code != code::stub_library && code != code::no_device &&
         code != code::invalid_device && !readings.waits_for_fabric() &&
         code != code::system_driver_mismatch && code != code::compat_not_supported_on_device;
}

Outcome check_nodes(const Readings& readings) {
  const System& system = readings.system;
  if (system.platform == Platform::jetson) return not_applicable("a Jetson has nodes of its own");
  const std::string missing = missing_node(system);
  const DeviceNode* denied = denied_node(system);
  if (missing.empty() && denied == nullptr) {
    if (system.platform == Platform::wsl2) return passed("/dev/dxg");
    return passed("/dev/nvidiactl, /dev/nvidia-uvm and " +
                  counted(system.gpu_nodes.size(), "GPU node"));
  }
  const std::string seen = denied != nullptr
                               ? fmt::format("this user may not read and write {} ({})",
                                             denied->path, denied->permissions)
                               : missing + " does not exist";
  if (!nodes_may_explain(readings)) return unknown(seen);
  if (denied != nullptr) return broken(EventKind::device_node_denied, seen, NodePath{denied->path});
  // The driver creates its nodes on first use, so they count as missing only after a start.
  const bool driver_tried =
      !readings.library_missing() && readings.start_error() != code::stub_library;
  const bool expected = system.platform == Platform::wsl2 || host_has_gpu(system);
  const bool containers_fault = !system.container.empty() && system.gpu_nodes.empty();
  if (!driver_tried || !expected || containers_fault) return failed(seen);
  return broken(EventKind::device_node_missing, seen, NodePath{missing});
}

Outcome check_container(const Readings& readings) {
  const System& system = readings.system;
  if (system.container.empty()) return not_applicable("none was detected");
  const std::string inside = fmt::format("this is a container ({})", system.container);
  if (readings.cuda_started()) return passed(inside + " with a GPU");

  const bool wsl2 = system.platform == Platform::wsl2;
  const bool given_nodes = system.platform == Platform::jetson || readings.module_answered() ||
                           (wsl2 ? system.control_node.has_value() : !system.gpu_nodes.empty());
  const bool given_library = !readings.library_missing() || !system.installed_library.empty();
  if (given_nodes && given_library) return passed(inside + " that was given the driver");
  if (!given_nodes && !host_has_gpu(system)) return unknown(inside + "; its host shows no GPU");
  return broken(EventKind::container_without_gpu,
                fmt::format("{} on a host with an NVIDIA GPU, but it was given no {}", inside,
                            given_nodes ? "libcuda.so.1" : "device node such as /dev/nvidia0"));
}

Outcome explain_missing_library(const Readings& readings) {
  std::string seen = "the loader says: " + readings.cuda.library->error;
  const std::string& installed = readings.system.installed_library;
  if (installed.empty()) return broken(EventKind::driver_library_missing, seen);
  return broken(EventKind::driver_library_missing,
                fmt::format("{}; there is one at {}", seen, installed),
                LibraryFile{.installed_at = installed});
}

bool in_compat_folder(const std::filesystem::path& path) {
  return std::ranges::any_of(path.parent_path(), [](const std::filesystem::path& part) {
    return part == "compat" || part.string().starts_with("cuda-compat");
  });
}

Outcome check_library(const Readings& readings) {
  if (!readings.cuda.library) return unknown("loading libcuda.so.1 did not finish");
  if (readings.library_missing()) return explain_missing_library(readings);
  const worker::CudaLibrary& library = *readings.cuda.library;
  const std::string file = library.real_path.empty() ? library.path : library.real_path;
  const bool compat = in_compat_folder(library.path) || in_compat_folder(library.real_path);
  if (readings.cuda_started()) return passed(compat ? file + ", for forward compatibility" : file);

  const int code = readings.start_error();
  const std::string loads = fmt::format("libcuda.so.1 loads from {}{}", library.path,
                                        file == library.path ? "" : " (" + file + ")");
  const LibraryFile details{.loaded_from = library.path};
  if (code == code::stub_library) {
    return broken(EventKind::stub_library_loaded, loads + ", which is the toolkit's stub", details);
  }
  const std::string module = readings.module_version();
  const std::string version = readings.library_version();
  // Compat libraries, and those of WSL2 and Jetson, are numbered apart from the module by design.
  const bool versions_differ = readings.system.platform == Platform::ordinary && !compat &&
                               !module.empty() && !version.empty() && module != version;
  if (!versions_differ && code != code::system_driver_mismatch &&
      code != code::compat_not_supported_on_device) {
    return passed(file);
  }
  const std::string against = module.empty() ? "the kernel module" : "kernel module " + module;
  if (compat || code == code::compat_not_supported_on_device) {
    const std::string refusal = code == code::compat_not_supported_on_device
                                    ? "this GPU does not support over "
                                    : "does not work with ";
    return broken(EventKind::compat_library_loaded,
                  loads + ", a forward-compatibility library that " + refusal + against, details);
  }
  return broken(EventKind::driver_versions_differ, loads + ", which does not match " + against,
                details);
}

}  // namespace

std::vector<NamedCheck> host_checks(const Readings& readings) {
  return {{"PCI bus", check_bus(readings)},
          {"kernel module", check_module(readings)},
          {"device nodes", check_nodes(readings)},
          {"container", check_container(readings)},
          {"driver library", check_library(readings)}};
}

}  // namespace gpudoctor::probe
