#include "logs/byte_source.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "model/text.hpp"
#include "model/usage_error.hpp"

namespace gpudoctor::logs {

ByteSource::ByteSource(const std::string& path)
    : name(path == "-" ? "standard input" : fmt::format("'{}'", printable(path))),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe")) {
  if (!file_) fail();
  packed_ = at_gzip_start();
  constexpr int gzip_only = 16 + MAX_WBITS;
  if (packed_ && inflateInit2(&stream_, gzip_only) != Z_OK) throw std::bad_alloc();
}

void ByteSource::fail() const {
  if (errno == EISDIR) throw UsageError(name + " is a folder; name the files in it");
  throw UsageError(fmt::format("cannot read {}: {}", name, std::strerror(errno)));
}

std::size_t ByteSource::read_file(void* to, std::size_t count) {
  const std::size_t got = std::fread(to, 1, count, file_.get());
  if (std::ferror(file_.get()) != 0) fail();
  return got;
}

bool ByteSource::at_gzip_start() {
  constexpr std::size_t batch = 16384;
  if (const std::size_t kept = pending_.size(); kept < 2) {
    pending_.resize(kept + batch);
    pending_.resize(kept + read_file(&pending_[kept], batch));
  }
  return pending_.starts_with("\x1f\x8b");
}

void ByteSource::read(std::string& to, std::size_t count) {
  std::size_t filled = to.size();
  to.resize(filled + count);
  while (packed_ && damage.empty() && filled < to.size()) {
    at_gzip_start();
    stream_.next_in = reinterpret_cast<Bytef*>(pending_.data());
    stream_.avail_in = static_cast<uInt>(pending_.size());
    stream_.next_out = reinterpret_cast<Bytef*>(&to[filled]);
    stream_.avail_out = static_cast<uInt>(to.size() - filled);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    filled = to.size() - stream_.avail_out;
    pending_.erase(0, pending_.size() - stream_.avail_in);
    if (status == Z_STREAM_END) {
      inflateReset(&stream_);
      packed_ = at_gzip_start();
    } else if (status != Z_OK) {
      damage = fmt::format("{} is a gzip file that is {}; its end was not read", name,
                           status == Z_BUF_ERROR ? "cut short" : "damaged");
    }
  }
  if (!packed_) {
    const std::size_t copied = pending_.copy(&to[filled], to.size() - filled);
    pending_.erase(0, copied);
    filled += copied;
    filled += read_file(&to[filled], to.size() - filled);
  }
  to.resize(filled);
}

}  // namespace gpudoctor::logs
