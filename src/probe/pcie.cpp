#include "probe/pcie.hpp"

#include <fmt/format.h>

#include <array>

namespace gpudoctor::probe {
namespace {

std::optional<int> slot_width(const System& system, const std::string& pci_address) {
  for (const auto& gpu : system.gpus) {
    if (gpu.address.starts_with(pci_address)) return gpu.slot_width;
  }
  return {};
}

}  // namespace

std::optional<double> peak_gb_per_s(std::optional<int> generation, std::optional<int> width) {
  constexpr std::array lane_gb_per_s{0.25, 0.5, 0.985, 1.969, 3.938, 7.563};
  if (!generation || !width || *generation > std::ssize(lane_gb_per_s)) return {};
  return lane_gb_per_s.at(*generation - 1) * *width;
}

Outcome check_pcie_link(const Readings& readings, const worker::CudaDevice& gpu) {
  if (gpu.device.integrated) return not_applicable("the GPU is integrated");
  const auto* condition = readings.condition_of(gpu.device);
  if (condition == nullptr) return unknown(readings.why_no_nvml());
  const worker::PcieLink& link = condition->link;
  if (!link.generation || !link.generation_max || !link.width || !link.width_max) {
    return unknown(readings.why_no_nvml());
  }
  // nvml.h says that the widest link allows for the slot, but drivers often give the card's own.
  const auto slot = slot_width(readings.system, gpu.pci_address);
  const int possible_width = std::min(*link.width_max, slot.value_or(*link.width_max));
  const bool slower = *link.generation < *link.generation_max;
  const bool narrower = *link.width < possible_width;
  const auto now = fmt::format("PCIe {}.0 x{}", *link.generation, *link.width);
  const auto best = fmt::format("PCIe {}.0 x{}", *link.generation_max, possible_width);
  if (!slower && !narrower) {
    return passed(*link.width < *link.width_max ? now + ", all that the slot has" : now);
  }
  if (slower && !condition->under_load) {
    // A link that saves power drops its speed, and on laptops its lanes too.
    return unknown(fmt::format("{} at rest, of {}; --bench checks it under load", now, best));
  }
  if (!slower && !slot) {
    return unknown(fmt::format("{}, of {}; the slot may have no more lanes", now, best));
  }
  return broken(
      EventKind::link_degraded,
      fmt::format("the link of device {} runs at {}{}, where the card and its slot allow {}",
                  gpu.device.index, now, condition->under_load ? " under load" : "", best));
}

}  // namespace gpudoctor::probe
