#pragma once

#include <optional>
#include <string>

#include "diagnosis/scope.hpp"

namespace gpudoctor::diagnosis {

/// Whether the sanitizer's error is in the kernel of this launch, or in a function that it called.
bool names_kernel_of(const KernelError& error, const Launch& launch);

/// An error that compute-sanitizer printed, with what the recorder knows of its launch.
class SanitizerError {
 public:
  SanitizerError(const ProcessScope& scope, const Event& event);

  /// The kernel that was launched, as far as the error says.
  [[nodiscard]] const std::string& kernel() const { return kernel_; }
  // These two are null without a recorder, as for a log.
  [[nodiscard]] const Launch* launch() const { return launch_; }
  [[nodiscard]] const BufferArgument* buffer() const { return buffer_; }
  /// The line that the user should open: in the kernel if it is theirs, or else the launch's.
  [[nodiscard]] std::optional<Location> location() const;
  /// The second access of a race.
  [[nodiscard]] std::optional<Location> other_location() const;
  [[nodiscard]] bool is_in_library() const;

  /// Sets the kernel and the location, and adds the launch and the buffer.
  void describe_in(Finding& finding) const;

 private:
  [[nodiscard]] std::optional<Site> site_at(const std::string& file, std::optional<int> line,
                                            const std::string& function) const;

  const ProcessScope& scope_;
  KernelError error_;
  std::string kernel_;
  const Launch* launch_ = nullptr;
  const BufferArgument* buffer_ = nullptr;
};

/// Claims the events of this one's kind and kernel, and reports them as one finding.
Candidate& report_sanitizer_error(ProcessScope& scope, const Event& event, Finding finding);

/// The unclaimed event of this kind to report next: the first of the gravest. Null if there is
/// none.
const Event* next_sanitizer_error(const ProcessScope& scope, EventKind kind);

}  // namespace gpudoctor::diagnosis
