#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace gpudoctor {

/// An error of CUDA or of one of its libraries. Text that does not apply is empty.
struct KnownError {
  std::string_view library;  ///< as in Failure: empty for CUDA itself
  int code = 0;
  std::optional<int> old_code;   ///< the runtime's number before CUDA 10.1, where it differed
  std::string_view name;         ///< the runtime's or the library's, else the driver's
  std::string_view driver_name;  ///< "CUDA_ERROR_OUT_OF_MEMORY"
  std::string_view text;         ///< what the library prints for it
  std::string_view page;         ///< the cause to read about first
};

std::span<const KnownError> known_errors();

// These return null for an error that is not known.

/// By either name, in any case.
const KnownError* error_named(std::string_view name);
const KnownError* error_numbered(int code, std::string_view library = {});
/// What the runtime meant by a number before CUDA 10.1, where that has changed.
const KnownError* error_once_numbered(int old_code);

enum class XidFault {
  application,
  driver,
  hardware,
  handled,      ///< a hardware fault that the GPU corrected
  consequence,  ///< of another Xid, or of a program being stopped
};

/// The immediate action in NVIDIA's Xid catalogue.
enum class XidAction { none, restart_program, inspect, reset };

/// A report of the kernel module, as in "NVRM: Xid (PCI:0000:3b:00): 79".
struct KnownXid {
  int number = 0;
  XidFault fault{};
  XidAction action{};
  std::string_view page;
  std::string_view meaning;
  std::string_view advice;
};

std::span<const KnownXid> known_xids();
const KnownXid* xid_numbered(int number);

}  // namespace gpudoctor
