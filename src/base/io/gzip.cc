#include "base/io/gzip.h"

#include <isa-l/igzip_lib.h>

#include <cstdint>
#include <utility>
#include <vector>

namespace runlens {
namespace {

// With ISA-L: unpacking is the largest single cost of reading a cluster, and zlib is slower even with no checksum.
class GunzipStream : public ByteStream {
 public:
  explicit GunzipStream(std::unique_ptr<ByteStream> packed)
      : packed_(std::move(packed)), unpacked_(std::size_t{128} << 10U) {
    isal_inflate_init(&state_);
  }

  Result<std::string_view> Read() override {
    while (true) {
      const bool member_ended = state_.block_state == ISAL_BLOCK_FINISH;
      if (state_.avail_in == 0 && (member_ended || !output_pending_)) {
        Result<std::string_view> piece = packed_->Read();
        if (!piece || (piece->empty() && member_ended)) return piece;
        if (piece->empty()) return Fail(Code::kInvalid, "the gzip data is cut short");
        state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(piece->data()));
        state_.avail_in = static_cast<std::uint32_t>(piece->size());
      }
      if (member_ended) StartNextMember();
      state_.next_out = reinterpret_cast<std::uint8_t*>(unpacked_.data());
      state_.avail_out = static_cast<std::uint32_t>(unpacked_.size());
      if (Advance() < 0) return Fail(Code::kInvalid, "the gzip data is damaged");
      output_pending_ = state_.avail_out == 0;
      const std::size_t size = unpacked_.size() - state_.avail_out;
      if (size > 0) return std::string_view(unpacked_.data(), size);
    }
  }

 private:
  // Files that were joined with cat.
  void StartNextMember() {
    isal_inflate_reset(&state_);
    header_ = {};
    has_header_ = false;
  }

  // Negative on failure. The header is read apart, because isal_inflate forgets one that spans two pieces.
  int Advance() {
    if (!has_header_) {
      if (const int status = isal_read_gzip_header(&state_, &header_); status != ISAL_DECOMP_OK) return status;
      has_header_ = true;
      state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    }
    return isal_inflate(&state_);
  }

  std::unique_ptr<ByteStream> packed_;
  std::vector<char> unpacked_;
  inflate_state state_;
  isal_gzip_header header_{};
  bool has_header_ = false;
  bool output_pending_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> Gunzip(std::unique_ptr<ByteStream> packed) {
  return std::make_unique<GunzipStream>(std::move(packed));
}

}  // namespace runlens
