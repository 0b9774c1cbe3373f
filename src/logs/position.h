#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "base/time.h"

namespace runlens {

// Packs the fields of a position or a cursor into bytes.
class PositionWriter {
 public:
  PositionWriter& Add(std::uint64_t number);
  PositionWriter& Add(Time time);
  PositionWriter& Add(std::string_view text);
  std::string Take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Reads them back in the same order. The bytes come from a caller, so they can be anything: a field that makes no
// sense reads as zero or empty, and fails Finish.
class PositionReader {
 public:
  explicit PositionReader(std::string_view bytes) : bytes_(bytes) {}

  std::uint64_t ReadNumber();
  // Never so large that adding a few days would overflow.
  Time ReadTime();
  std::string ReadText();
  bool AtEnd() const { return is_broken_ || bytes_.empty(); }
  Result<void> Finish() const;

 private:
  std::string_view bytes_;
  bool is_broken_ = false;
};

Failure BadCursor();

}  // namespace runlens
