#include "logs/record.h"

#include <tuple>

namespace runlens {
namespace {

// The finalizer of SplitMix64.
std::uint64_t Mix(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

}  // namespace

std::uint64_t StableHash(std::string_view bytes, std::uint64_t seed) {
  // FNV-1a.
  std::uint64_t hash = 0xcbf29ce484222325U ^ Mix(seed);
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
  return Mix(hash);
}

std::uint64_t LogRecord::Id() const {
  if (id != 0) return id;
  const std::uint64_t moment = Mix(static_cast<std::uint64_t>(time.time_since_epoch().count())) + serial;
  return StableHash(origin->container, StableHash(origin->pod, StableHash(origin->ns, moment)));
}

bool IsEarlier(const LogRecord& a, const LogRecord& b) {
  if (a.time != b.time) return a.time < b.time;
  if (a.origin == b.origin) return a.serial < b.serial;
  return std::tie(a.origin->ns, a.origin->pod, a.origin->container, a.serial) <
         std::tie(b.origin->ns, b.origin->pod, b.origin->container, b.serial);
}

}  // namespace runlens
