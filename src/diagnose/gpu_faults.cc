#include "diagnose/gpu_faults.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text/strings.h"

namespace runlens {
namespace {

struct XidRange {
  int first;
  int last;
  std::string_view meaning;
};

constexpr XidRange kHardwareXids[] = {
    {48, 48, "double-bit ECC error"},   {62, 62, "firmware halt"},      {64, 64, "memory remapping failure"},
    {74, 74, "NVLink error"},           {79, 79, "fallen off the bus"}, {94, 94, "contained ECC error"},
    {95, 95, "uncontained ECC error"},  {119, 120, "firmware error"},   {140, 140, "unrecovered ECC error"},
    {143, 143, "initialization error"}, {144, 150, "NVLink error"},
};

struct Fault {
  LazyRE2 pattern;
  std::string_view meaning;
};

const Fault kFaults[] = {
    {{R"((?i)SXid.*[^-]\bFatal)"}, "a fatal NVSwitch error"},
    {{R"((?i)fallen off the bus|GPU is lost)"}, "a GPU that fell off the bus"},
    {{R"((?i)(?:uncorrectable|double.bit) ECC|_DBE\b)"}, "an uncorrectable ECC error"},
    {{R"((?i)uncorrectable NVLink|NVLink.{0,20}\bdown\b)"}, "an NVLink error"},
};

// The kernel's "Xid (PCI:0000:3b:00): 79,", and monitors' "XID 79", "xid=79" and "ErrorCode:79".
const LazyRE2 kXid = {R"((?i)(?:\bXid(?: \([^)]*\))?(?: errors?)?|\bErrorCode)[ :=_-]*(\d{1,3})\b)"};
const LazyRE2 kNotFatal = {R"((?i)non-?fatal)"};
const LazyRE2 kFaultCondition = {R"((?i)xid|^Gpu\w*(?:Watch|Error|Fault|Unhealthy|Problem)|^GPU.*ECC)"};

}  // namespace

std::optional<std::string> ReadGpuFault(std::string_view message) {
  const re2::StringPiece text(message.data(), message.size());
  if (RE2::PartialMatch(text, *kNotFatal)) return std::nullopt;
  const bool names_xid = ContainsIgnoringCase(message, "xid");
  re2::StringPiece rest = text;
  for (int code = 0; names_xid && RE2::FindAndConsume(&rest, *kXid, &code);) {
    for (const XidRange& range : kHardwareXids) {
      if (code >= range.first && code <= range.last) return fmt::format("Xid {} ({})", code, range.meaning);
    }
  }
  for (const Fault& fault : kFaults) {
    if (RE2::PartialMatch(text, *fault.pattern)) return std::string(fault.meaning);
  }
  return std::nullopt;
}

std::optional<std::string> ReadGpuFault(const Condition& condition) {
  if (!condition.is_true()) return std::nullopt;
  std::string type = fmt::format("{}", condition.type);
  // "GpuHealthy=True" and its like may quote the fault that they look for.
  if (type.ends_with("Ready") || (type.ends_with("Healthy") && !type.ends_with("NotHealthy"))) return std::nullopt;
  const std::string text = fmt::format("{}: {}: {}", type, condition.reason, condition.message);
  if (auto fault = ReadGpuFault(text)) return fault;
  const bool is_harmless =
      RE2::PartialMatch(text, *kNotFatal) || (ContainsIgnoringCase(text, "xid") && RE2::PartialMatch(text, *kXid));
  if (is_harmless || !RE2::PartialMatch(type, *kFaultCondition)) return std::nullopt;
  return type;
}

}  // namespace runlens
