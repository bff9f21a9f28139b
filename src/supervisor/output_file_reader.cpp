#include "supervisor/output_file_reader.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "supervisor/process_table.hpp"

namespace gpudoctor::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr auto search_interval = 100ms;

/// The program shares this offset with us.
off_t write_offset() { return lseek(STDERR_FILENO, 0, SEEK_CUR); }

bool appends() { return (fcntl(STDERR_FILENO, F_GETFL) & O_APPEND) != 0; }

}  // namespace

std::optional<OutputFileReader> OutputFileReader::open() {
  struct stat status{};
  if (fstat(STDERR_FILENO, &status) != 0 || !S_ISREG(status.st_mode)) return {};
  Descriptor file(::open("/proc/self/fd/2", O_RDONLY | O_CLOEXEC));
  if (!file) return {};
  return OutputFileReader(std::move(file), status.st_size);
}

OutputFileReader::OutputFileReader(Descriptor file, off_t size)
    : file_(std::move(file)),
      position_(appends() ? size : write_offset()),
      end_(position_),
      next_search_(Clock::now() + search_interval) {
  if (position_ < size) overwritten_size_ = size;
}

void OutputFileReader::update_end() {
  struct stat status{};
  if (fstat(file_.get(), &status) != 0) return;
  if (overwritten_size_ != status.st_size) overwritten_size_.reset();
  // Log rotation and `>/dev/stderr` truncate the file. All that it holds now is new.
  if (status.st_size < end_) position_ = 0;
  end_ = overwritten_size_ ? std::clamp(write_offset(), end_, status.st_size) : status.st_size;
}

std::size_t OutputFileReader::read(std::span<char> block) {
  if (at_end()) return 0;
  // A write at the old offset of a truncated file leaves a hole, which may be very large.
  position_ = std::clamp(lseek(file_.get(), position_, SEEK_DATA), position_, end_);
  const auto wanted = std::min<std::size_t>(block.size(), end_ - position_);
  const ssize_t size = pread(file_.get(), block.data(), wanted, position_);
  if (size <= 0) {
    skip_to_end();
    return 0;
  }
  position_ += size;
  read_since_search_ = true;
  return size;
}

bool OutputFileReader::finds_other_writer() {
  const auto start = Clock::now();
  if (!read_since_search_ || start < next_search_) return false;
  read_since_search_ = false;
  const bool found = has_unrelated_writer(STDERR_FILENO);
  // Spend at most a hundredth of the time on searching.
  next_search_ =
      found ? Clock::time_point::max()
            : start + std::max<Clock::duration>(search_interval, 100 * (Clock::now() - start));
  return found;
}

}  // namespace gpudoctor::supervisor
