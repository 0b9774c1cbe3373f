#include "base/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <new>
#include <utility>
#include <vector>

namespace runlens {
namespace {

class GunzipStream : public ByteStream {
 public:
  GunzipStream(std::unique_ptr<ByteStream> packed, Checksum checksum)
      : packed_(std::move(packed)), unpacked_(std::size_t{128} << 10U) {
    constexpr int kGzipFormat = 16 + MAX_WBITS;
    if (inflateInit2(&zlib_, kGzipFormat) != Z_OK) throw std::bad_alloc();
    inflateValidate(&zlib_, checksum == Checksum::kVerify ? 1 : 0);
  }
  GunzipStream(const GunzipStream&) = delete;
  GunzipStream& operator=(const GunzipStream&) = delete;
  ~GunzipStream() override { inflateEnd(&zlib_); }

  Result<std::string_view> Read() override {
    while (true) {
      if (zlib_.avail_in == 0 && !output_pending_) {
        Result<std::string_view> piece = packed_->Read();
        if (!piece || (piece->empty() && member_ended_)) return piece;
        if (piece->empty()) return Fail(Code::kInvalid, "the gzip data is cut short");
        zlib_.next_in = reinterpret_cast<const Bytef*>(piece->data());
        zlib_.avail_in = static_cast<uInt>(piece->size());
      }
      if (member_ended_) inflateReset(&zlib_);  // Files that were joined with cat.
      zlib_.next_out = reinterpret_cast<Bytef*>(unpacked_.data());
      zlib_.avail_out = static_cast<uInt>(unpacked_.size());
      const int status = inflate(&zlib_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
        return Fail(Code::kInvalid, "the gzip data is damaged");
      }
      member_ended_ = status == Z_STREAM_END;
      output_pending_ = zlib_.avail_out == 0 && !member_ended_;
      const std::size_t size = unpacked_.size() - zlib_.avail_out;
      if (size > 0) return std::string_view(unpacked_.data(), size);
    }
  }

 private:
  std::unique_ptr<ByteStream> packed_;
  std::vector<char> unpacked_;
  z_stream zlib_{};
  bool member_ended_ = false;
  bool output_pending_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> Gunzip(std::unique_ptr<ByteStream> packed, Checksum checksum) {
  return std::make_unique<GunzipStream>(std::move(packed), checksum);
}

}  // namespace runlens
