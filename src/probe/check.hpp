#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/event.hpp"
#include "model/machine.hpp"
#include "probe/readings.hpp"

namespace gpudoctor::probe {

/// What one check found, with the events that it adds to the evidence.
struct Outcome {
  CheckStatus status = CheckStatus::unknown;
  std::string detail;
  std::vector<Event> events;
};

inline Outcome passed(std::string detail) { return {CheckStatus::passed, std::move(detail)}; }
inline Outcome failed(std::string detail) { return {CheckStatus::failed, std::move(detail)}; }
inline Outcome unknown(std::string detail) { return {CheckStatus::unknown, std::move(detail)}; }
inline Outcome not_applicable(std::string detail) {
  return {CheckStatus::not_applicable, std::move(detail)};
}
inline Outcome broken(EventKind kind, const std::string& seen, EventData data = {}) {
  return {CheckStatus::failed, seen, {{.kind = kind, .data = std::move(data), .seen = seen}}};
}

struct NamedCheck {
  std::string name;
  Outcome outcome;
};

/// From the PCI bus to the library that a program loads. These add events only if CUDA did not
/// start.
std::vector<NamedCheck> host_checks(const Readings& readings);

/// From that library to a started CUDA. These too add events only if it did not start.
std::vector<NamedCheck> start_checks(const Readings& readings);

/// From a started CUDA to a kernel's result.
std::vector<NamedCheck> device_checks(const Readings& readings, const Device& device);

NamedCheck toolkit_check(const Readings& readings);

}  // namespace gpudoctor::probe
