#pragma once

#include <sys/types.h>

#include <optional>
#include <span>

#include "supervisor/child.hpp"
#include "supervisor/descriptor.hpp"

namespace gpudoctor::supervisor {

/// Reads what is added to the regular file that is our standard error, as `tail -f` does. The
/// program writes to that file itself, so errors, fsync, offsets and flags are the file's own.
class OutputFileReader {
 public:
  /// Returns nothing unless our standard error is a regular file that we may read.
  static std::optional<OutputFileReader> open();

  /// Finds out how much has been written. `read` goes no further than that.
  void update_end();
  /// Returns the number of bytes read, which is 0 at the end.
  std::size_t read(std::span<char> block);
  void skip_to_end() { position_ = end_; }
  [[nodiscard]] bool at_end() const { return position_ >= end_; }

  /// Returns true once, when it first finds another process that writes to the file. The search is
  /// slow on a busy machine, so most calls skip it.
  bool finds_other_writer();

 private:
  OutputFileReader(Descriptor file, off_t size);

  Descriptor file_;
  off_t position_;
  off_t end_;
  /// Set while the program overwrites an older file, whose remaining text is not the program's.
  std::optional<off_t> overwritten_size_;
  bool read_since_search_ = false;
  Clock::time_point next_search_;
};

}  // namespace gpudoctor::supervisor
