#include "kernel_launcher/buffer.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

namespace gpudoctor::kernel_launcher {
namespace {

using single_kernel::Number;

constexpr std::uint64_t chunk_elements = 1 << 20;

struct Tolerance {
  double relative = 0;
  /// The smallest magnitude that the tolerance is scaled by. A sum whose terms cancel is near 0,
  /// but its rounding error depends on the size of the terms.
  Number typical = 0;

  [[nodiscard]] bool accepts(Number actual, Number expected) const {
    if (std::isnan(expected)) return std::isnan(actual);
    if (actual == expected || std::isinf(expected)) return actual == expected;
    return std::abs(actual - expected) <= relative * std::max(std::abs(expected), typical);
  }
};

/// Results must match exactly if the reference is a formula that gives only whole numbers.
Tolerance tolerance_for(const single_kernel::Argument& buffer,
                        const single_kernel::Contents& expected) {
  const std::uint64_t stride = buffer.count / 4096 | 1;
  std::vector<Number> sizes;
  bool exact = !buffer.check->formula.empty();
  for (std::uint64_t index = 0; index < buffer.count;
       index += exact ? 1 : stride - index % stride) {
    const Number value = expected(index);
    if (!std::isfinite(value)) continue;
    if (value != 0 && index % stride == 0) sizes.push_back(std::abs(value));
    exact = exact && value == std::trunc(value);
  }
  std::ranges::sort(sizes);
  // We use the lower quartile, because masks and sentinels would inflate a mean.
  return {
      buffer.tolerance.value_or(exact ? 0 : single_kernel::element_named(buffer.type)->tolerance),
      sizes.empty() ? 0 : sizes[sizes.size() / 4]};
}

ValueSample sample_of(std::uint64_t index, Number actual, Number expected) {
  ValueSample sample{.index = index, .expected = static_cast<double>(expected)};
  if (std::isfinite(actual)) sample.actual = static_cast<double>(actual);
  return sample;
}

}  // namespace

Buffer::Buffer(const Gpu& gpu, const single_kernel::LaunchTask& task,
               const single_kernel::Argument& argument)
    : gpu_(gpu),
      task_(task),
      argument_(argument),
      element_(*single_kernel::element_named(argument.type)) {
  if (bytes() == 0) return;
  gpu.require(gpu.allocate, &address_, bytes());
  observe(BufferName{argument.name, address_, element_.bytes, argument.count});
}

bool Buffer::is_one_byte_repeated() const {
  return !argument_.fill || argument_.fill->formula == "0" || argument_.count == 0;
}

void Buffer::fill(unsigned char poison) const {
  if (bytes() == 0) return;
  if (is_one_byte_repeated()) {
    const unsigned char byte = argument_.fill ? 0 : poison;
    gpu_.require(gpu_.set_bytes, address_, byte, bytes());
  } else {
    upload(single_kernel::initial_contents(task_, argument_));
  }
}

void Buffer::fill_for_repeats() {
  fill(first_poison);
  if (argument_.is_const || is_one_byte_repeated()) return;
  if (CUdeviceptr copy = 0; gpu_.allocate(&copy, bytes()) == CUDA_SUCCESS) {
    gpu_.require(gpu_.queue_copy, copy, address_, bytes(), nullptr);
    copy_ = copy;
  }
}

void Buffer::restore() const {
  if (copy_ != 0) {
    gpu_.require(gpu_.queue_copy, address_, copy_, bytes(), nullptr);
  } else if (!argument_.is_const) {
    fill(first_poison);
  }
}

void Buffer::upload(const single_kernel::Contents& contents) const {
  const std::uint64_t total = argument_.count + argument_.extra;
  std::vector<unsigned char> chunk(std::min(total, chunk_elements) * element_.bytes);
  for (std::uint64_t first = 0; first < total; first += chunk_elements) {
    const std::uint64_t count = std::min(chunk_elements, total - first);
    for (std::uint64_t i = 0; i < count; ++i)
      element_.store(&chunk[i * element_.bytes],
                     contents(std::min(first + i, argument_.count - 1)));
    gpu_.require(gpu_.copy_to_device, address_ + first * element_.bytes, chunk.data(),
                 count * element_.bytes);
  }
}

void Buffer::read(const Visitor& visit) const {
  std::vector<unsigned char> chunk(std::min(argument_.count, chunk_elements) * element_.bytes);
  for (std::uint64_t first = 0; first < argument_.count; first += chunk_elements) {
    const std::uint64_t count = std::min(chunk_elements, argument_.count - first);
    gpu_.require(gpu_.copy_to_host, chunk.data(), address_ + first * element_.bytes,
                 count * element_.bytes);
    for (std::uint64_t i = 0; i < count; ++i) visit(first + i, &chunk[i * element_.bytes]);
  }
}

bool Buffer::note_launch(unsigned char poison) {
  if (argument_.fill) return false;
  unwritten_.resize(argument_.count, true);
  looks_like_first_poison_.resize(argument_.count);
  const bool looks_for_nan = argument_.check && !element_.is_integer;
  bool any = false;
  read([&](std::uint64_t index, const unsigned char* bytes) {
    const bool kept = std::all_of(bytes, bytes + element_.bytes,
                                  [&](unsigned char byte) { return byte == poison; });
    if (!kept) unwritten_[index] = false;
    if (poison != first_poison) return;
    // Arithmetic on a NaN may change its bits.
    looks_like_first_poison_[index] = kept || (looks_for_nan && std::isnan(element_.load(bytes)));
    any = any || looks_like_first_poison_[index];
  });
  return any;
}

Comparison Buffer::compare() const {
  const bool checked = argument_.check.has_value();
  Comparison comparison{.buffer = argument_.name,
                        .element_type = argument_.type,
                        .elements = argument_.count,
                        .unchanged = 0,
                        .has_reference = checked};
  const auto expected = checked ? single_kernel::expected_contents(task_, argument_) : nullptr;
  const auto initial = argument_.fill ? single_kernel::initial_contents(task_, argument_) : nullptr;
  const Tolerance tolerance = checked ? tolerance_for(argument_, expected) : Tolerance{};
  comparison.tolerance = tolerance.relative;
  read([&](std::uint64_t index, const unsigned char* bytes) {
    const bool unwritten = !initial && unwritten_[index];
    if (!checked && !unwritten) return;
    // An element that kept the first poison is compared as that value. Otherwise a sum that was
    // never set to 0 would pass, because the second poison is almost 0.
    const std::uint64_t poisoned = ~std::uint64_t{0};
    const bool kept = !initial && looks_like_first_poison_[index];
    const Number actual = kept ? element_.load(&poisoned) : element_.load(bytes);
    const Number right = checked ? expected(index) : 0;
    if (!unwritten && tolerance.accepts(actual, right)) return;
    if (unwritten || (initial && actual == initial(index))) ++*comparison.unchanged;
    if (kept && !unwritten && std::isfinite(element_.load(bytes)))
      comparison.depends_on_poison = true;
    ValueSample sample = sample_of(index, unwritten ? NAN : actual, right);
    if (initial) sample.input = static_cast<double>(initial(index));
    comparison.add_mismatch(sample, static_cast<double>(tolerance.typical));
  });
  return comparison;
}

void Buffer::report() const {
  if (!argument_.save_to.empty()) {
    std::ofstream file(argument_.save_to);
    read([&](std::uint64_t /*index*/, const unsigned char* bytes) {
      file.write(reinterpret_cast<const char*>(bytes),
                 static_cast<std::streamsize>(element_.bytes));
    });
  }
  if (argument_.check || !argument_.fill) observe(compare());
}

}  // namespace gpudoctor::kernel_launcher
