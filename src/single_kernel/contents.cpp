#include "single_kernel/contents.hpp"

#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "model/usage_error.hpp"
#include "single_kernel/npy.hpp"

namespace gpudoctor::single_kernel {
namespace {

std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Uses SplitMix64, which can jump to any index and gives the same values on every machine.
Number random_at(const RandomRange& range, std::uint64_t index) {
  const std::uint64_t bits = scrambled(scrambled(range.seed) + (index + 1) * 0x9e3779b97f4a7c15);
  const double share = static_cast<double>(bits >> 11) * 0x1p-53;
  return range.whole ? range.least + std::floor(share * (range.most - range.least + 1))
                     : range.least + share * (range.most - range.least);
}

Contents from_file(const NpyFile& file, const Argument& buffer) {
  if (file.layout().count != buffer.count) {
    throw UsageError(fmt::format("'{}' has {} elements, and its file has {}", buffer.name,
                                 buffer.count, file.layout().count));
  }
  if (element_named(buffer.type)->is_integer && !file.layout().element->is_integer) {
    throw UsageError(fmt::format("'{}' is {}, and its file holds {}", buffer.name, buffer.type,
                                 file.layout().element->name));
  }
  return file;
}

Contents contents_of(const Source& source, const LaunchTask& task, const Argument& buffer,
                     std::vector<expression::Array> arrays) {
  if (source.random)
    return [range = *source.random](std::uint64_t i) { return random_at(range, i); };
  if (!source.npy_file.empty()) return from_file(NpyFile(source.npy_file), buffer);
  if (!source.raw_file.empty())
    return from_file(NpyFile(source.raw_file, element_named(buffer.type)), buffer);
  const auto formula =
      std::make_shared<expression::Formula>(source.formula, task.values, std::move(arrays));
  return [formula](std::uint64_t index) { return (*formula)(index); };
}

expression::Array as_array(const LaunchTask& task, const Argument& buffer) {
  return {buffer.name, [&buffer, contents = initial_contents(task, buffer)](double index) {
            if (std::isnan(index) || index < 0 || index >= static_cast<double>(buffer.count)) {
              throw UsageError(fmt::format("a check reads {}[{}], and '{}' has {} elements",
                                           buffer.name, index, buffer.name, buffer.count));
            }
            return static_cast<double>(contents(static_cast<std::uint64_t>(index)));
          }};
}

}  // namespace

Contents initial_contents(const LaunchTask& task, const Argument& buffer) {
  const Element* element = element_named(buffer.type);
  return [&buffer, element, exact = contents_of(*buffer.fill, task, buffer, {})](std::uint64_t i) {
    const Number value = exact(i);
    if (!element->holds(value)) {
      throw UsageError(fmt::format("{}[{}] would be {}, which does not fit in {}", buffer.name, i,
                                   value, buffer.type));
    }
    return element->rounded(value);
  };
}

Contents expected_contents(const LaunchTask& task, const Argument& buffer) {
  std::vector<expression::Array> inputs;
  for (const Argument& other : task.arguments) {
    if (other.fill) inputs.push_back(as_array(task, other));
  }
  Contents exact = contents_of(*buffer.check, task, buffer, std::move(inputs));
  if (!element_named(buffer.type)->is_integer) return exact;
  return [exact](std::uint64_t index) { return std::trunc(exact(index)); };
}

}  // namespace gpudoctor::single_kernel
