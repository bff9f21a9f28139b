#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace gpudoctor::logs {

/// A file, or standard input for "-", as blocks of UTF-8 that may hold stray bytes.
/// It may be compressed with gzip, and be UTF-16 or UTF-32 if it has a byte-order mark.
class Input {
 public:
  /// Throws UsageError for a missing file, a folder, binary data or an empty input.
  explicit Input(const std::string& path_or_dash);
  Input(Input&&) noexcept;
  Input& operator=(Input&&) noexcept;
  ~Input();

  /// What the next read() returns.
  std::string_view peek();
  /// The next block, valid until the next call; empty at the end.
  std::string_view read();

  /// After the last block: a sentence if part of the input could not be read, else empty.
  [[nodiscard]] const std::string& warning() const;

 private:
  class Source;
  std::unique_ptr<Source> source_;
  std::string_view block_;
  bool block_unread_ = true;
};

}  // namespace gpudoctor::logs
