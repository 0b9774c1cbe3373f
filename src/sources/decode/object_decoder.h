#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "model/object.h"
#include "schema/schema.h"
#include "sources/decode/json_walker.h"
#include "sources/decode/resource_types.h"

namespace runlens {

// What a list, a watch event, a Status or an object says about itself.
struct Heading {
  std::string api_version;
  std::string api_kind;
  std::string resource_version;
  std::string continue_token;
  std::string event_type;
  std::string message;  // Of a Status.
  std::int32_t code = 0;

  // "batch" for "batch/v1", and empty for "v1".
  std::string_view group() const;
};

// Turns one object after another into the model, sharing the text and pod specs that they repeat.
// An object that is not kept, is null. An odd one is an error that names it.
// Not thread-safe.
class ObjectDecoder {
 public:
  Result<ObjectPtr> DecodeProtobuf(const ResourceType& type, std::string_view api_version, std::string_view bytes);
  // Of the metadata of a list or a bookmark, or of a Status.
  Heading ReadProtobufListMetadata(std::string_view bytes);
  Heading ReadProtobufStatus(std::string_view bytes);

  // The calls below work on the JSON object that was loaded last, or with `member` on that part of it.
  void LoadJson(std::string_view json) { json_.Load(json); }
  Result<Heading> ReadJsonHeading(std::string_view member = {});
  Result<ObjectPtr> DecodeJson(const ResourceType& type, std::string_view member = {});
  // One line of JSON with only the fields that are read. Only after DecodeJson has accepted the object.
  std::string TrimJson(const ResourceType& type, std::string_view api_version);

  // Of the object that was decoded last, even an odd one.
  const std::string& resource_version() const { return reading_.resource_version; }
  const std::vector<std::string>& problem_path() const { return reading_.problem_path; }
  // The newest time that records something past, in all objects so far, kept or not.
  Time newest_time() const { return reading_.newest; }

 private:
  Draft& DraftFor(const ResourceType& type);
  Result<ObjectPtr> Finish(const ResourceType& type, Draft& draft);

  Reading reading_;
  JsonWalker json_;
  std::vector<std::pair<const ObjectSchema*, std::unique_ptr<Draft>>> drafts_;
};

// A kind that has no schema, read as an Owner with its metadata and the usual fields of a status.
// The result refers to its arguments.
ResourceType UnknownType(std::string_view group, std::string_view api_kind);

}  // namespace runlens
