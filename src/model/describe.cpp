#include "model/describe.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor {

std::string describe(const Frame& frame) {
  std::string place = frame.module;
  if (!frame.file.empty()) {
    place = std::filesystem::path(frame.file).filename();
    if (frame.line) place += fmt::format(":{}", *frame.line);
  }
  if (place.empty()) return "an unknown place";
  const std::string_view function = bare_name(frame.function);
  return function.empty() ? place : fmt::format("{} in {}", place, function);
}

std::string describe(const KernelBuffer& buffer) {
  return fmt::format(
      "argument {}{} ({}, allocated at {})", buffer.position,
      buffer.name.empty() ? "" : fmt::format(", '{}'", buffer.name),
      buffer.bytes < 64 * kib ? counted(buffer.bytes, "byte") : format_bytes(buffer.bytes),
      describe(buffer.allocated_at));
}

std::string describe(const ProcessId& id) {
  if (id.rank) return fmt::format("rank {}", *id.rank);
  return id.pid ? fmt::format("process {}", *id.pid) : "another process";
}

std::string describe_point(const std::map<std::string, double>& swept) {
  std::string text;
  for (const auto& [name, value] : swept)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, value);
  return text;
}

std::string short_name(const std::string& kernel) {
  return kernel.empty() ? "a kernel" : std::string(bare_name(kernel));
}

}  // namespace gpudoctor
