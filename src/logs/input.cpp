#include "logs/input.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <array>
#include <cerrno>

#include "logs/byte_source.hpp"
#include "logs/undecodable.hpp"
#include "model/units.hpp"
#include "model/usage_error.hpp"

namespace gpudoctor::logs {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t block_bytes = 128 * kib;

struct ByteOrderMark {
  std::string_view bytes;
  const char* encoding;  ///< null for UTF-8
  std::size_t unit_bytes;
};

// The mark of UTF-32LE begins with that of UTF-16LE, so it comes first.
constexpr std::array<ByteOrderMark, 5> byte_order_marks = {{{"\xff\xfe\0\0"sv, "UTF-32LE", 4},
                                                            {"\0\0\xfe\xff"sv, "UTF-32BE", 4},
                                                            {"\xff\xfe", "UTF-16LE", 2},
                                                            {"\xfe\xff", "UTF-16BE", 2},
                                                            {"\xef\xbb\xbf", nullptr, 1}}};

}  // namespace

class Input::Source {
 public:
  explicit Source(const std::string& path) : bytes(path) {}

  std::string_view first_block() {
    fill();
    for (const auto& mark : byte_order_marks) {
      if (!raw_.starts_with(mark.bytes)) continue;
      raw_.erase(0, mark.bytes.size());
      offset_ = mark.bytes.size();
      unit_bytes_ = mark.unit_bytes;
      little_endian_ = mark.bytes.starts_with('\xff');
      if (mark.encoding != nullptr) open_decoder(mark.encoding);
      break;
    }
    return decode();
  }

  std::string_view next_block() {
    raw_.erase(0, used_);
    offset_ += used_;
    fill();
    return decode();
  }

  ByteSource bytes;
  std::string warning;

 private:
  struct Close {
    void operator()(iconv_t decoder) const { iconv_close(decoder); }
  };

  void open_decoder(const char* encoding) {
    iconv_t decoder = iconv_open("UTF-8", encoding);
    if (decoder == reinterpret_cast<iconv_t>(-1)) {
      throw UsageError(
          fmt::format("{} is {}, which this system cannot decode", bytes.name, encoding));
    }
    decoder_.reset(decoder);
  }

  void fill() {
    bytes.read(raw_, block_bytes);
    if (!bytes.damage.empty()) warning = bytes.damage;
  }

  void note(const std::optional<Undecodable>& part) {
    if (!part || !warning.empty()) return;
    warning = fmt::format(
        "{} has {} from byte {} on, in a file that starts in another encoding, and that part was "
        "not read. Save it all as UTF-8; in PowerShell, append with `Out-File -Append -Encoding "
        "utf8`",
        bytes.name, part->what, format_count(offset_ + part->offset));
  }

  std::string_view decode() {
    used_ = raw_.size();
    note(decoder_ ? undecodable_in_wide_text(raw_, unit_bytes_, little_endian_)
                  : undecodable_in_utf8(raw_));
    if (!decoder_) return raw_;
    decoded_.resize(raw_.size() * 2);
    char* in = raw_.data();
    char* out = decoded_.data();
    std::size_t in_left = raw_.size();
    std::size_t out_left = decoded_.size();
    while (iconv(decoder_.get(), &in, &in_left, &out, &out_left) != 0 && errno == EILSEQ) {
      in += unit_bytes_;
      in_left -= unit_bytes_;
      *out++ = '?';
      --out_left;
    }
    used_ -= in_left;  // half a character waits for the next block
    return {decoded_.data(), out};
  }

  std::unique_ptr<void, Close> decoder_;
  std::size_t unit_bytes_ = 1;
  bool little_endian_ = false;
  std::string raw_;
  std::size_t used_ = 0;
  std::uint64_t offset_ = 0;  ///< of raw_ in the input
  std::string decoded_;
};

Input::Input(const std::string& path_or_dash)
    : source_(std::make_unique<Source>(path_or_dash)), block_(source_->first_block()) {
  const bool blank = block_.find_first_not_of(" \t\r\n") == std::string_view::npos;
  if (blank && block_.size() < block_bytes / 4) {
    throw UsageError(warning().empty() ? source_->bytes.name + " is empty" : warning());
  }
  if (is_binary(block_)) {
    throw UsageError(source_->bytes.name +
                     " is binary data, not a log; give text (UTF-8, or UTF-16 with a byte-order "
                     "mark), plain or compressed with gzip");
  }
}

Input::Input(Input&&) noexcept = default;
Input& Input::operator=(Input&&) noexcept = default;
Input::~Input() = default;

std::string_view Input::peek() {
  if (!block_unread_) block_ = source_->next_block();
  block_unread_ = true;
  return block_;
}

std::string_view Input::read() {
  peek();
  block_unread_ = false;
  return block_;
}

const std::string& Input::warning() const { return source_->warning; }

}  // namespace gpudoctor::logs
