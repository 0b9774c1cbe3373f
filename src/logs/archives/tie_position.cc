#include "logs/archives/tie_position.h"

#include <algorithm>

#include "logs/position.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxListed = 256;

}  // namespace

std::string TiePosition::Encode() const {
  PositionWriter writer;
  writer.Add(time).Add(through ? 1U : 0U).Add(through.value_or(0));
  for (const std::uint64_t serial : serials) writer.Add(serial);
  return writer.Take();
}

Result<TiePosition> TiePosition::Decode(std::string_view position) {
  PositionReader reader(position);
  TiePosition decoded{.time = reader.ReadTime()};
  const bool has_through = reader.ReadNumber() != 0;
  if (const std::uint64_t serial = reader.ReadNumber(); has_through) decoded.through = serial;
  while (!reader.AtEnd() && decoded.serials.size() < kMaxListed) decoded.serials.push_back(reader.ReadNumber());
  RETURN_IF_ERROR(reader.Finish());
  return decoded;
}

bool TiePosition::GiveAll(std::span<ArchiveEntry> entries, bool newest_first, const EntrySink& sink) {
  bool has_room = true;
  while (!entries.empty()) {
    if (entries.front().time != time) *this = {entries.front().time};
    const std::span tie(entries.begin(), std::ranges::find_if(entries, [&](const auto& e) { return e.time != time; }));
    entries = entries.subspan(tie.size());
    const std::vector<std::uint64_t> listed = serials;
    const bool by_serial = through || (newest_first && listed.size() + tie.size() > kMaxListed);
    if (by_serial) std::ranges::sort(tie, {}, &ArchiveEntry::serial);
    for (ArchiveEntry& entry : tie) {
      const std::uint64_t serial = entry.serial;
      if (serial <= through || std::ranges::count(listed, serial) > 0) continue;
      if (!has_room) return false;
      has_room = sink(std::move(entry));
      if (by_serial) {
        through = serial;
      } else {
        serials.push_back(serial);
      }
    }
  }
  return true;
}

}  // namespace runlens
