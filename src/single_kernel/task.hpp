#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "expression/expression.hpp"
#include "model/device.hpp"
#include "model/json_fields.hpp"

// The tasks that gpudoctor gives to gpudoctor-kernel, which compiles and launches single kernels.

namespace gpudoctor::single_kernel {

/// Exit codes of gpudoctor-kernel. It also exits with 0 for success and 1 for a failed CUDA call.
inline constexpr int exit_mistake = 2;
inline constexpr int exit_cannot_run = 3;

struct RandomRange {
  double least = 0;
  double most = 0;
  bool whole = false;
  std::uint64_t seed = 0;
};

/// The values of a buffer. One member is set.
struct Source {
  std::string formula;
  std::optional<RandomRange> random;
  std::string npy_file;
  std::string raw_file;  ///< the buffer as another run saved it
};

struct Argument {
  std::string name;
  std::string type;
  std::optional<double> value;  ///< set for a scalar, unset for a buffer
  std::uint64_t count = 0;
  std::uint64_t extra = 0;  ///< padding elements, which repeat the last value
  std::optional<Source> fill;
  std::optional<Source> check;
  std::optional<double> tolerance;
  std::string save_to;
  bool is_const = false;
};

struct LaunchTask {
  std::string image_file;
  std::string symbol;
  Dim3 grid{};
  Dim3 block{};
  std::uint64_t shared_bytes = 0;
  bool opt_in = false;
  bool matches_signature = false;  ///< the arguments have been checked
  bool launch_only = false;        ///< skip the comparison; only a fault matters
  // With repeats, the kernel is only timed, and its results are not read.
  std::uint64_t warmup = 0;
  std::uint64_t repeats = 0;
  std::vector<Argument> arguments;
  expression::Values values;
};

struct CompileTask {
  std::string source;
  std::string shown_name;  ///< for the compiler's messages
  std::string folder;
  std::string kernel;
  std::vector<std::string> options;
  int architecture = 0;  ///< 90 for sm_90; 0 uses the compiler's default
  std::string image_file;
  std::string result_file;
};

/// The result of a successful compilation.
struct Compiled {
  std::string symbol;
  std::string type;  ///< "void (*)(float*, int)"
  std::string ptx;
};

GPUDOCTOR_JSON_DECLARE(LaunchTask);
GPUDOCTOR_JSON_DECLARE(CompileTask);
GPUDOCTOR_JSON_DECLARE(Compiled);

}  // namespace gpudoctor::single_kernel
