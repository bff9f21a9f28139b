#pragma once

#include <optional>

#include "probe/check.hpp"

namespace gpudoctor::probe {

/// The most that the link can carry in one direction.
std::optional<double> peak_gb_per_s(std::optional<int> generation, std::optional<int> width);

Outcome check_pcie_link(const Readings& readings, const worker::CudaDevice& gpu);

}  // namespace gpudoctor::probe
