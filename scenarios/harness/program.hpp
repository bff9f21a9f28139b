#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>

/// Ends the program when a call fails. Each API's header here adds the check() for its status.
#define CHECK(call) ::gpudoctor::harness::check((call), #call)

namespace gpudoctor::harness {

/// The words of a command line that follow the mode.
class Arguments {
 public:
  explicit Arguments(std::span<char*> words) : words_(words) {}

  /// The next word as a whole number from `min` to `max`; anything else is a UsageError.
  std::size_t take(std::string_view name, std::size_t min, std::size_t max);

 private:
  std::span<char*> words_;
};

/// The product of the factors; a UsageError when it is above `max`.
std::size_t checked_product(std::string_view name, std::initializer_list<std::size_t> factors,
                            std::size_t max);

struct Mode {
  std::string_view name;
  void (*run)(Arguments&);
};

/// Runs the mode that the first word names. Returns 0, or 2 for bad usage.
int run_mode(int argc, char** argv, std::initializer_list<Mode> modes);

/// Prints one line and exits with 1. It frees nothing first, like many real programs.
[[noreturn]] void fail(std::string_view call, std::string_view status);

}  // namespace gpudoctor::harness
