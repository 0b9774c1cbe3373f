#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/json/json.h"
#include "base/result.h"
#include "history/records/record.h"

// The stored form of a record. A later release reads what this one writes: add members, and never rename one.
namespace runlens {

// `record` must have a head. Its failure's log is left out.
std::string EncodeRecord(const RunRecord& record);
Result<RunRecord> DecodeRecord(std::string_view text);

// The same for its labels alone, which are stored once more by themselves. Null for an empty or damaged `text`.
std::string EncodeLabels(const RunLabels& labels);
std::shared_ptr<const RunLabels> DecodeLabels(std::string_view text);

Phrase DecodePhrase(const Json& spans);

// The names under which these are stored.
std::string_view StoredName(System system);
System SystemNamed(std::string_view name);
std::string_view StoredName(Fate fate);
Fate FateNamed(std::string_view name);

}  // namespace runlens
