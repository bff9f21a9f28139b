#include "model/observation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "model/evidence_json.hpp"

namespace gpudoctor {
namespace {

void append(const char* key, const Json& value) {
  const char* path = std::getenv("GPUDOCTOR_OBSERVATIONS");
  if (path == nullptr) return;
  std::ofstream file(path, std::ios::app);
  if (!(file << dump_json(Json{{key, value}}) + '\n' << std::flush)) {
    std::fprintf(stderr, "cannot write observations to %s\n", path);
    std::_Exit(2);  // not exit(), which may be what called this
  }
}

}  // namespace

void Comparison::add_mismatch(const ValueSample& sample, double least_scale) {
  const double error = std::abs(sample.actual.value_or(NAN) - sample.expected) /
                       std::max(std::abs(sample.expected), least_scale);
  if (!worst || (largest_error && (std::isnan(error) || error > *largest_error))) {
    worst = sample;
    largest_error = std::isfinite(error) ? std::optional(error) : std::nullopt;
  }
  // The number of mismatches is not known ahead, so a full list drops every other sample.
  constexpr std::size_t most = 16;
  const std::uint64_t stride = mismatches < most ? 1 : std::bit_floor(mismatches) / (most / 2);
  if (mismatches++ % stride != 0) return;
  if (samples.size() == most) {
    for (std::size_t i = 1; i < most / 2; ++i) samples[i] = samples[2 * i];
    samples.resize(most / 2);
  }
  samples.push_back(sample);
}

void observe(const BufferName& buffer) { append("buffer", buffer); }
void observe(const Comparison& comparison) { append("comparison", comparison); }
void observe(const Figure& figure) { append("figure", figure); }
void observe(const Timing& timing) { append("timing", timing); }

}  // namespace gpudoctor
