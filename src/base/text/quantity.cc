#include "base/text/quantity.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace runlens {
namespace {

__extension__ using Wide = unsigned __int128;

struct Suffix {
  std::string_view text;
  int decimal_exponent;
  unsigned binary_exponent;
};

constexpr Suffix kSuffixes[] = {
    {"", 0, 0},  {"m", -3, 0}, {"Mi", 0, 20}, {"Gi", 0, 30}, {"Ki", 0, 10}, {"Ti", 0, 40}, {"Pi", 0, 50}, {"Ei", 0, 60},
    {"k", 3, 0}, {"M", 6, 0},  {"G", 9, 0},   {"T", 12, 0},  {"P", 15, 0},  {"E", 18, 0},  {"u", -6, 0},  {"n", -9, 0},
};

std::optional<Suffix> ParseSuffix(std::string_view text) {
  const auto* known = std::ranges::find(kSuffixes, text, &Suffix::text);
  if (known != std::end(kSuffixes)) return *known;
  if (text.front() != 'e' && text.front() != 'E') return std::nullopt;
  text.remove_prefix(text.substr(1).starts_with('+') ? 2 : 1);
  int exponent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), exponent);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return Suffix{"", std::clamp(exponent, -1000, 1000), 0};
}

// digits * 10^exponent, with a note of nonzero digits that did not fit.
struct Decimal {
  Wide digits = 0;
  std::int64_t exponent = 0;
  bool inexact = false;
  bool negative = false;
};

std::optional<Decimal> TakeDecimal(std::string_view& text) {
  constexpr Wide kRoomForADigit = 10'000'000'000'000'000'000ULL;  // Leaves 60 bits for a binary suffix.
  Decimal number;
  bool any_digit = false;
  for (bool in_fraction = false; !text.empty(); text.remove_prefix(1)) {
    const char c = text.front();
    if (c == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (c < '0' || c > '9') break;
    any_digit = true;
    if (number.digits < kRoomForADigit) {
      number.digits = (number.digits * 10) + static_cast<unsigned>(c - '0');
      number.exponent -= in_fraction ? 1 : 0;
    } else {
      number.inexact |= c != '0';
      number.exponent += in_fraction ? 0 : 1;
    }
  }
  return any_digit ? std::optional(number) : std::nullopt;
}

std::optional<Decimal> ParseDecimal(std::string_view quantity) {
  const bool negative = quantity.starts_with('-');
  if (negative || quantity.starts_with('+')) quantity.remove_prefix(1);
  std::optional<Decimal> number = TakeDecimal(quantity);
  if (!number) return std::nullopt;
  const std::optional<Suffix> suffix = ParseSuffix(quantity);
  if (!suffix) return std::nullopt;
  number->digits <<= suffix->binary_exponent;
  number->exponent += suffix->decimal_exponent;
  number->negative = negative;
  return number;
}

Amount RoundUp(Decimal number) {
  constexpr Wide kMax = kMaxAmount;
  for (; number.exponent < 0 && number.digits > 0; ++number.exponent) {
    number.inexact |= number.digits % 10 != 0;
    number.digits /= 10;
  }
  for (; number.exponent > 0 && number.digits > 0 && number.digits <= kMax; --number.exponent) number.digits *= 10;
  return static_cast<Amount>(std::min(number.digits + (number.inexact ? 1 : 0), kMax));
}

// Nearly all of a cluster's quantities are like "8", "500m" or "16Gi", which need no wide arithmetic.
std::optional<Amount> ParseUsualAmount(std::string_view resource, std::string_view quantity) {
  std::uint16_t digits = 0;
  const auto [end, error] = std::from_chars(quantity.begin(), quantity.end(), digits);
  if (error != std::errc()) return std::nullopt;
  const std::string_view suffix(end, quantity.end());
  const Amount number = digits;
  if (resource == "cpu") return suffix == "m" ? number : suffix.empty() ? std::optional(number * 1000) : std::nullopt;
  if (suffix == "Mi") return number * (1 << 20);
  if (suffix == "Gi") return number * (1 << 30);
  return suffix.empty() ? std::optional(number) : std::nullopt;
}

std::string FormatBytes(Amount bytes) {
  constexpr std::string_view kUnits[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
  std::size_t unit = 0;
  while (bytes != 0 && bytes % 1024 == 0) {
    bytes /= 1024;
    ++unit;
  }
  if (bytes < 10'000) return fmt::format("{}{}", bytes, kUnits[unit]);
  auto rough = static_cast<double>(bytes);
  for (; rough >= 1024; ++unit) rough /= 1024;
  return fmt::format("{:.1f}{}", rough, kUnits[unit]);
}

}  // namespace

std::optional<Amount> ParseAmount(std::string_view resource, std::string_view quantity) {
  if (const std::optional<Amount> usual = ParseUsualAmount(resource, quantity)) return usual;
  std::optional<Decimal> number = ParseDecimal(quantity);
  if (!number) return std::nullopt;
  if (resource == "cpu") number->exponent += 3;
  const Amount amount = RoundUp(*number);
  return number->negative ? -amount : amount;
}

std::optional<double> ParseQuantity(std::string_view quantity) {
  const std::optional<Decimal> number = ParseDecimal(quantity);
  if (!number) return std::nullopt;
  constexpr std::int64_t kLargestExponent = 200;  // Keeps the result finite.
  const double scale = std::pow(10.0, static_cast<double>(std::min(std::abs(number->exponent), kLargestExponent)));
  const double digits = static_cast<double>(number->digits) * (number->negative ? -1 : 1);
  return number->exponent < 0 ? digits / scale : digits * scale;
}

bool IsByteResource(std::string_view resource) {
  return resource == "memory" || resource.ends_with("storage") || resource.starts_with("hugepages-");
}

std::string FormatAmount(std::string_view resource, Amount amount) {
  if (resource == "cpu") return amount % 1000 == 0 ? std::to_string(amount / 1000) : fmt::format("{}m", amount);
  return IsByteResource(resource) && amount > 0 ? FormatBytes(amount) : std::to_string(amount);
}

Amount SaturatingAdd(Amount a, Amount b) {
  Amount sum = 0;
  if (!__builtin_add_overflow(a, b, &sum)) return std::max(sum, -kMaxAmount);
  return a > 0 ? kMaxAmount : -kMaxAmount;
}

Amount SaturatingMultiply(Amount a, Amount b) {
  Amount product = 0;
  if (!__builtin_mul_overflow(a, b, &product)) return std::max(product, -kMaxAmount);
  return (a > 0) == (b > 0) ? kMaxAmount : -kMaxAmount;
}

}  // namespace runlens
