#pragma once

#include <string>
#include <vector>

#include "base/json/json.h"
#include "model/node.h"
#include "model/nomad.h"

// From Nomad's JSON to the model. Each takes a list's summary of an object as well as the whole of it.
// Env values, templates and task configuration are never copied.
namespace runlens {

NomadJob DecodeJob(const Json& job);
Allocation DecodeAllocation(const Json& allocation, TextPool& pool);
NomadDeployment DecodeDeployment(const Json& deployment);
NomadEvaluation DecodeEvaluation(const Json& evaluation);
Node DecodeNode(const Json& node);

// The names of the fields in one of Nomad's job diffs: "web.app.config.args".
std::vector<std::string> ChangedFields(const Json& diff);

// What the decoders share.
inline Time TimeOfNanos(const Json& nanos) { return Time(Duration(std::max<std::int64_t>(nanos.integer(), 0))); }
Amount BytesOfMegabytes(const Json& megabytes);
// Meta is free text, so it is masked.
std::string MetaValue(const std::string& key, const Json& value);
// A job keeps its ID through a purge, so the ID is all that its allocations can name it by.
std::string JobUid(std::string_view ns, std::string_view job);

}  // namespace runlens
