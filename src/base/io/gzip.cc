#include "base/io/gzip.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace runlens {
namespace {

// With ISA-L: unpacking is the largest single cost of reading a cluster, and zlib is slower even with no checksum.
class GunzipStream : public ByteStream {
 public:
  GunzipStream(std::unique_ptr<ByteStream> packed, Checksum checksum)
      : packed_(std::move(packed)), checksum_(checksum), unpacked_(std::size_t{128} << 10U) {
    isal_inflate_init(&state_);
  }

  Result<std::string_view> Read() override {
    while (true) {
      const bool member_ended = state_.block_state == ISAL_BLOCK_FINISH;
      if (state_.avail_in == 0 && (member_ended || !output_pending_)) {
        Result<std::string_view> piece = packed_->Read();
        if (!piece || (piece->empty() && member_ended && trailer_left_ == 0)) return piece;
        if (piece->empty()) return Fail(Code::kInvalid, "the gzip data is cut short");
        state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(piece->data()));
        state_.avail_in = static_cast<std::uint32_t>(piece->size());
      }
      if (member_ended) {
        SkipTrailer();
        SkipPadding();
        if (state_.avail_in == 0) continue;
        StartNextMember();
      }
      state_.next_out = reinterpret_cast<std::uint8_t*>(unpacked_.data());
      state_.avail_out = static_cast<std::uint32_t>(unpacked_.size());
      if (Advance() < 0) return Fail(Code::kInvalid, "the gzip data is damaged");
      output_pending_ = state_.avail_out == 0;
      const std::size_t size = unpacked_.size() - state_.avail_out;
      if (size > 0) return std::string_view(unpacked_.data(), size);
    }
  }

 private:
  void SkipTrailer() {
    const std::uint32_t skipped = std::min(trailer_left_, state_.avail_in);
    state_.next_in += skipped;
    state_.avail_in -= skipped;
    trailer_left_ -= skipped;
  }

  // The tar of macOS fills its last block with zeros.
  void SkipPadding() {
    for (; padding_left_ > 0 && state_.avail_in > 0 && *state_.next_in == 0; --padding_left_) {
      ++state_.next_in;
      --state_.avail_in;
    }
  }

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
      state_.crc_flag = checksum_ == Checksum::kCheck ? ISAL_GZIP_NO_HDR_VER : ISAL_DEFLATE;
    }
    const int status = isal_inflate(&state_);
    // Some of the trailer's eight bytes are among the bits that it has read ahead.
    if (checksum_ == Checksum::kSkip && state_.block_state == ISAL_BLOCK_FINISH)
      trailer_left_ = 8 - (state_.read_in_length / 8);
    return status;
  }

  std::unique_ptr<ByteStream> packed_;
  Checksum checksum_;
  std::vector<char> unpacked_;
  inflate_state state_;
  isal_gzip_header header_{};
  std::size_t padding_left_ = std::size_t{1} << 20U;
  std::uint32_t trailer_left_ = 0;
  bool has_header_ = false;
  bool output_pending_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> Gunzip(std::unique_ptr<ByteStream> packed, Checksum checksum) {
  return std::make_unique<GunzipStream>(std::move(packed), checksum);
}

std::string Gzip(std::string_view bytes) {
  // With this much room it cannot fail: what does not shrink is stored as it is.
  std::string packed(bytes.size() + (bytes.size() / 64) + 1024, '\0');
  const auto stream = std::make_unique_for_overwrite<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 1;
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
  stream->avail_in = static_cast<std::uint32_t>(bytes.size());
  stream->next_out = reinterpret_cast<std::uint8_t*>(packed.data());
  stream->avail_out = static_cast<std::uint32_t>(packed.size());
  isal_deflate_stateless(stream.get());
  packed.resize(stream->total_out);
  return packed;
}

}  // namespace runlens
