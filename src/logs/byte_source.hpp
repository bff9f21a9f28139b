#pragma once

#include <zlib.h>

#include <cstdio>
#include <memory>
#include <string>

namespace gpudoctor::logs {

/// The bytes of a file, or of standard input for "-", unpacked if they start as gzip. zlib's gzread
/// would do this too, but it silently drops whatever follows the compressed data.
class ByteSource {
 public:
  /// Throws UsageError.
  explicit ByteSource(const std::string& path);
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  ~ByteSource() { inflateEnd(&stream_); }

  /// Appends `count` bytes, or as many as are left.
  void read(std::string& to, std::size_t count);

  const std::string name;  ///< for messages
  std::string damage;      ///< a sentence, if compressed data was cut short or damaged

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  [[noreturn]] void fail() const;
  std::size_t read_file(void* to, std::size_t count);
  /// Reads more packed bytes if few are left. True if a gzip member starts here.
  bool at_gzip_start();

  std::unique_ptr<std::FILE, Close> file_;
  z_stream stream_{};
  std::string pending_;  ///< read from the file and not yet used
  bool packed_ = false;
};

}  // namespace gpudoctor::logs
