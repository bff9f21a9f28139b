#include "diagnosis/clues.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

Clue quoted(const Quote& quote, std::uint64_t count) {
  const auto input = quote.input ? fmt::format("input {}, ", *quote.input) : "";
  const auto repeats = count > 1 ? fmt::format(" ({} times)", format_count(count)) : "";
  return {fmt::format("{}line {}", input, quote.line), quote.text + repeats};
}

std::string shaped(const Dim3& shape, std::string_view noun) {
  if (shape[1] == 1 && shape[2] == 1) return counted(shape[0], noun);
  return fmt::format("{} {}s", format_shape(shape), noun);
}

}  // namespace

Clue clue(const Failure& failure) {
  if (failure.quote) return quoted(*failure.quote, failure.count);
  std::string text = failure.site.api.empty() ? failure.call : failure.site.api;
  if (text.empty()) text = "a check of the stream, which the program never made";
  text += fmt::format(", {} ({})", failure.name, failure.code);
  if (failure.shortage && failure.shortage->free_bytes) {
    text += fmt::format(", with {} free", format_bytes(*failure.shortage->free_bytes));
  }
  if (failure.count > 1) text += fmt::format(", {} times", format_count(failure.count));
  return {"failed", text};
}

Clue clue(const Event& event) {
  return event.quote ? quoted(*event.quote, event.count) : Clue{"seen", event.seen};
}

Clue clue(const Launch& launch) {
  return {"launch", describe(Launch{.kernel = launch.kernel,
                                    .grid = launch.grid,
                                    .block = launch.block,
                                    .dynamic_shared_bytes = launch.dynamic_shared_bytes,
                                    .in_graph = launch.in_graph})};
}

std::string describe(const Site& site) {
  std::string place = site.module;
  if (!site.file.empty()) {
    place = std::filesystem::path(site.file).filename();
    if (site.line) place += fmt::format(":{}", *site.line);
  }
  if (place.empty()) return "an unknown place";
  return site.function.empty() ? place : fmt::format("{} in {}", place, bare_name(site.function));
}

std::string describe(const Launch& launch) {
  constexpr std::size_t longest_name = 160;
  std::string text = launch.kernel.size() > longest_name ? short_name(launch) : launch.kernel;
  if (launch.grid != Dim3{} || launch.block != Dim3{}) {
    text += fmt::format(", {} of {}", shaped(launch.grid, "block"), shaped(launch.block, "thread"));
  }
  if (launch.dynamic_shared_bytes > 0) {
    text += fmt::format(", {} shared", format_bytes(launch.dynamic_shared_bytes));
  }
  if (launch.in_graph) text += ", in a graph";
  if (!launch.site.module.empty()) text += ", from " + describe(launch.site);
  return text;
}

std::string describe(const BufferArgument& buffer, const Observations& observations) {
  const auto named = std::ranges::find(observations.buffers, buffer.address, &BufferName::address);
  return fmt::format(
      "argument {}{} ({}, allocated at {})", buffer.position,
      named == observations.buffers.end() ? "" : fmt::format(", '{}'", named->name),
      buffer.bytes < 64 * kib ? counted(buffer.bytes, "byte") : format_bytes(buffer.bytes),
      describe(buffer.allocated_at));
}

std::string describe(const ProcessId& id) {
  if (id.rank) return fmt::format("rank {}", *id.rank);
  return id.pid ? fmt::format("process {}", *id.pid) : "another process";
}

std::string short_name(const Launch& launch) {
  return launch.kernel.empty() ? "a kernel" : std::string(bare_name(launch.kernel));
}

std::uint64_t volume(const Dim3& shape) {
  std::uint64_t product = 1;
  for (const std::uint64_t extent : shape) {
    if (__builtin_mul_overflow(product, extent, &product)) product = ~std::uint64_t{0};
  }
  return product;
}

}  // namespace gpudoctor::diagnosis
