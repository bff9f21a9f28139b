// Adds 1 to every element of an array whose element i holds i.

#include <limits>

#include "harness/comparer.hpp"
#include "harness/runtime.hpp"
#include "kernels/add_one.hpp"

using namespace gpudoctor;
using namespace gpudoctor::harness;

namespace {

/// The last element becomes the count, which has to fit in 32 bits.
constexpr std::size_t max_elements = std::numeric_limits<std::uint32_t>::max();

/// A launch with one thread per element. It may exceed the device's limits.
struct Shape {
  dim3 grid;
  unsigned threads = 0;
  std::size_t elements = 0;
};

Shape take_shape(Arguments& arguments) {
  const auto x = static_cast<unsigned>(arguments.take("grid_x", 1, max_elements));
  const auto y = static_cast<unsigned>(arguments.take("grid_y", 1, max_elements));
  const auto threads = static_cast<unsigned>(arguments.take("threads", 1, max_elements));
  return {dim3(x, y), threads, checked_product("elements", {x, y, threads}, max_elements)};
}

template <typename T>
void allocate_indices(DeviceArray<T>& values) {
  ALLOCATE(values);
  values.generate([](std::size_t i) { return static_cast<T>(i); });
}

/// `add_one(values, count)` launches the kernel.
template <typename T>
void run_and_compare(const char* kernel, std::size_t elements, const auto& add_one) {
  DeviceArray<T> values("values", elements);
  allocate_indices(values);
  add_one(values.data(), 0);  // loads the module
  const double ms = time_ms([&] { add_one(values.data(), elements); });
  observe_bandwidth({kernel, static_cast<double>(elements), "elements", ms}, 2 * values.bytes());

  // The reference counts in integers, because floats would repeat the kernel's rounding error.
  Comparer<T> comparer(values.name());
  values.read(0, elements, [&](std::size_t i, T actual) {
    const auto input = static_cast<T>(i);
    comparer.add(actual, static_cast<double>(i + 1), input, input);
  });
  observe(comparer.comparison());
}

template <typename T>
void thread_per_element(Arguments& arguments) {
  const Shape shape = take_shape(arguments);
  run_and_compare<T>("add_one", shape.elements, [&](T* values, std::size_t count) {
    CHECK(kernels::launch_add_one(values, count, shape.grid, shape.threads));
  });
}

/// Broken: checks only the result of the synchronise, which does not report a refused launch.
void unchecked(Arguments& arguments) {
  const Shape shape = take_shape(arguments);
  DeviceArray<std::uint32_t> values("values", shape.elements);
  allocate_indices(values);
  kernels::launch_add_one(values.data(), shape.elements, shape.grid, shape.threads);
  CHECK(cudaDeviceSynchronize());
}

void grid_stride(Arguments& arguments) {
  run_and_compare<std::uint32_t>("add_one_grid_stride", take_shape(arguments).elements,
                                 [](std::uint32_t* values, std::size_t count) {
                                   CHECK(kernels::launch_add_one_grid_stride(values, count));
                                 });
}

}  // namespace

int main(int argc, char** argv) {
  return run_mode(argc, argv,
                  {{"float", thread_per_element<float>},
                   {"uint32", thread_per_element<std::uint32_t>},
                   {"unchecked", unchecked},
                   {"grid-stride", grid_stride}});
}
