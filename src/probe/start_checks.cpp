#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "model/text.hpp"
#include "model/units.hpp"
#include "probe/check.hpp"

namespace gpudoctor::probe {
namespace {

/// 0 where nothing says.
int gpus_present(const Readings& readings) {
  if (readings.nvml.nvml.started) return readings.nvml.nvml.gpus;
  const auto& system = readings.system;
  return static_cast<int>(system.gpu_nodes.empty() ? system.gpus.size() : system.gpu_nodes.size());
}

/// CUDA stops at the first entry that names no GPU, so only the first can hide them all.
bool selects_a_gpu(const Readings& readings, const std::string& list) {
  const std::string first = list.substr(0, list.find(','));
  if (first.starts_with("MIG-")) {
    const auto whole = [](const worker::GpuUse& use) { return use.mig_enabled == false; };
    return readings.nvml.uses.empty() || !std::ranges::all_of(readings.nvml.uses, whole);
  }
  if (first.starts_with("GPU-")) {
    const auto named = [&](const worker::GpuUse& use) { return use.uuid.starts_with(first); };
    return readings.nvml.uses.empty() || std::ranges::any_of(readings.nvml.uses, named);
  }
  int index = -1;
  std::from_chars(first.data(), first.data() + first.size(), index);
  return index >= 0 && index < std::max(gpus_present(readings), 1);
}

Outcome check_visible_devices(const Readings& readings) {
  if (!readings.visible_devices) return passed("not set");
  const std::string value = printable(*readings.visible_devices);
  const std::string shown = value.empty() ? "set but empty" : "'" + value + "'";
  if (readings.cuda_started()) {
    return passed(shown + ", which leaves " + counted(readings.cuda.device_count, "device"));
  }
  if (readings.start_error() == code::invalid_device) {
    return broken(EventKind::devices_hidden,
                  fmt::format("CUDA_VISIBLE_DEVICES is {}, which CUDA refuses, as it does a list "
                              "that names a GPU twice",
                              shown),
                  VisibleDevices{value});
  }
  if (readings.start_error() != code::no_device || selects_a_gpu(readings, value)) {
    return unknown(shown);
  }
  const int present = gpus_present(readings);
  return broken(EventKind::devices_hidden,
                fmt::format("CUDA_VISIBLE_DEVICES is {}, which selects no GPU{}", shown,
                            present > 0 ? "; this machine has " + counted(present, "GPU") : ""),
                VisibleDevices{value});
}

Outcome check_mig(const Readings& readings) {
  const auto& uses = readings.nvml.uses;
  const auto unread = [](const worker::GpuUse& use) { return !use.mig_enabled.has_value(); };
  if (uses.empty() || std::ranges::any_of(uses, unread)) return unknown(readings.why_no_nvml());
  const auto enabled = std::ranges::count(uses, true, &worker::GpuUse::mig_enabled);
  if (enabled == 0) return passed("off");

  const auto empty = std::ranges::count(uses, 0, &worker::GpuUse::mig_instances);
  const std::string on = "MIG is enabled on " + counted(enabled, "GPU");
  // One GPU in MIG mode keeps CUDA from listing the whole ones beside it.
  if (empty == enabled && !readings.cuda_started() && !readings.waits_for_fabric()) {
    return broken(EventKind::mig_without_instances, on + ", but no instance has been created");
  }
  return readings.cuda_started() ? passed(on) : unknown(on);
}

Outcome check_fabric(const Readings& readings) {
  const auto& conditions = readings.nvml.conditions;
  const auto ready = std::ranges::count(conditions, true, &worker::GpuCondition::fabric_ready);
  const auto waiting = std::ranges::count(conditions, false, &worker::GpuCondition::fabric_ready);
  const bool refused = readings.waits_for_fabric();
  if (waiting > 0) {
    const auto seen = fmt::format("NVML says that {} of {} did not register with the NVLink fabric",
                                  waiting, counted(conditions.size(), "GPU"));
    if (refused) return broken(EventKind::fabric_not_ready, seen);
    // A virtual machine that was given one GPU of a server has no peers to lose.
    const bool lacks_peers = readings.cuda_started() && conditions.size() > 1;
    return lacks_peers ? broken(EventKind::gpu_not_in_fabric, seen) : unknown(seen);
  }
  if (ready > 0) return passed("every GPU has registered with the NVLink fabric");
  if (readings.system.nvswitches > 0) {
    const std::string switches =
        "the PCI bus has " + counted(readings.system.nvswitches, "NVSwitch chip");
    if (refused) return broken(EventKind::fabric_not_ready, switches + ", and CUDA is not ready");
    return readings.cuda_started() ? passed(switches + ", and CUDA starts") : unknown(switches);
  }
  if (refused || !readings.system.bus_readable) return unknown(readings.why_no_nvml());
  return not_applicable("no NVSwitch");
}

Outcome check_start(const Readings& readings) {
  if (readings.cuda_started()) return passed(counted(readings.cuda.device_count, "device"));
  if (readings.cuda.driver_failure) return failed(readings.cuda.driver_failure->seen);
  if (const Failure* failure = readings.failure_on(std::nullopt)) {
    return failed(fmt::format("{} gave {} ({})", failure->call, failure->name, failure->code));
  }
  return readings.library_missing() ? unknown("not tried") : failed("CUDA lists no device");
}

/// The last toolkit that builds for the device, if the one of this version no longer does.
std::optional<std::string> last_toolkit_for(const Device& device, int version) {
  struct Cut {
    int first_version;
    double lowest_capability;
    const char* last_toolkit;
  };
  constexpr std::array cuts{Cut{11000, 3.5, "10.2"}, Cut{12000, 5.0, "11.8"},
                            Cut{13000, 7.5, "12.9"}};
  double capability = 0;
  const std::string& text = device.compute_capability;
  std::from_chars(text.data(), text.data() + text.size(), capability);
  for (const Cut& cut : cuts) {
    if (version >= cut.first_version && capability < cut.lowest_capability) return cut.last_toolkit;
  }
  return {};
}

Outcome check_toolkit(const Readings& readings) {
  const auto& toolkit = readings.system.toolkit;
  if (!toolkit) return not_applicable("none was found; only building needs one");
  const std::string version = format_cuda_version(toolkit->version);
  const std::string found = fmt::format("the toolkit at {} is CUDA {}", toolkit->path, version);
  if (!readings.cuda_started() || readings.cuda.library->cuda_version == 0) return unknown(found);

  for (const worker::CudaDevice& gpu : readings.devices) {
    if (const auto last = last_toolkit_for(gpu.device, toolkit->version)) {
      return broken(EventKind::toolkit_dropped_gpu,
                    fmt::format("{}, and device {} has compute capability {}", found,
                                gpu.device.index, gpu.device.compute_capability),
                    CudaVersions{.toolkit = version, .last_for_gpu = *last});
    }
  }
  const int level = readings.cuda.library->cuda_version;
  const std::string driver = format_cuda_version(level);
  const auto seen = fmt::format("{}, and the driver supports up to CUDA {}", found, driver);
  if (toolkit->version / 10 <= level / 10) return passed(seen);
  Outcome outcome =
      broken(EventKind::toolkit_newer_than_driver, seen, CudaVersions{version, driver});
  // Within a major version, only PTX and the newest calls fail.
  if (toolkit->version / 1000 == level / 1000) outcome.status = CheckStatus::passed;
  return outcome;
}

}  // namespace

std::vector<NamedCheck> start_checks(const Readings& readings) {
  return {{"CUDA_VISIBLE_DEVICES", check_visible_devices(readings)},
          {"MIG", check_mig(readings)},
          {"Fabric Manager", check_fabric(readings)},
          {"CUDA starts", check_start(readings)}};
}

NamedCheck toolkit_check(const Readings& readings) { return {"toolkit", check_toolkit(readings)}; }

}  // namespace gpudoctor::probe
