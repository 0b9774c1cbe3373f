#include "sources/decode/object_decoder.h"

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "model/owner.h"
#include "schema/fields.h"
#include "sources/decode/identity.h"
#include "sources/decode/protobuf_walker.h"
#include "sources/decode/schemas.h"

namespace runlens {
namespace {

Table<Heading> ListMetadataFields() {
  static const auto kTable = Fields<Heading>(Read<&Heading::resource_version>("resourceVersion", 2),
                                             Read<&Heading::continue_token>("continue", 3));
  return kTable;
}

// The numbers are those of a Status.
Table<Heading> HeadingFields() {
  static const auto kTable = Fields<Heading>(Read<&Heading::api_version>("apiVersion"),  //
                                             Read<&Heading::api_kind>("kind"),           //
                                             Nest("metadata", 1, ListMetadataFields()),  //
                                             Read<&Heading::event_type>("type"),         //
                                             Read<&Heading::message>("message", 3),      //
                                             Read<&Heading::code>("code", 6));
  return kTable;
}

std::string Describe(const ResourceType& type, const Object& object) {
  constexpr std::size_t kLongestName = 320;
  if (object.name.empty()) return fmt::format("a nameless {}", type.api_kind);
  const std::string name = object.ns.empty() ? object.name.str() : fmt::format("{}/{}", object.ns, object.name);
  return fmt::format("{} {}", type.api_kind, CutAtCharacter(name, kLongestName));
}

}  // namespace

std::string_view Heading::group() const { return GroupOfApiVersion(api_version); }

ResourceType UnknownType(std::string_view group, std::string_view api_kind) {
  static const ObjectSchema kSchema = UnknownKindSchema();
  return {.group = group, .api_kind = api_kind, .kind = Kind::kOwner, .namespaced = true, .schema = &kSchema};
}

Draft& ObjectDecoder::DraftFor(const ResourceType& type) {
  reading_.StartObject();
  for (const auto& [schema, draft] : drafts_) {
    if (schema == type.schema) return *draft;
  }
  return *drafts_.emplace_back(type.schema, type.schema->new_draft()).second;
}

Result<ObjectPtr> ObjectDecoder::Finish(const ResourceType& type, Draft& draft) {
  Object& object = draft.object();
  if (object.name.empty()) reading_.Complain("metadata.name", "is missing");
  CompleteIdentity(type, object);
  if (object.kind == Kind::kOwner) {
    auto& owner = static_cast<Owner&>(object);
    owner.group = reading_.texts.Intern(type.group);
    owner.type = reading_.texts.Intern(type.api_kind);
    owner.generation = reading_.generation;
  }
  ObjectPtr finished = reading_.problem.empty() ? draft.Finish(reading_) : nullptr;
  if (reading_.problem.empty()) return finished;
  return Fail(Code::kInvalid, "{}: {}", Describe(type, object), reading_.problem);
}

Result<ObjectPtr> ObjectDecoder::DecodeProtobuf(const ResourceType& type, std::string_view api_version,
                                                std::string_view bytes) {
  const ObjectSchema& schema = *type.schema;
  const bool renumbered = schema.renumbered_fields != nullptr && api_version == schema.renumbered_version;
  Draft& draft = DraftFor(type);
  WalkProtobuf(renumbered ? *schema.renumbered_fields : *schema.fields, bytes, draft.Reset(), reading_);
  return Finish(type, draft);
}

Heading ObjectDecoder::ReadProtobufListMetadata(std::string_view bytes) {
  Heading heading;
  WalkProtobuf(*ListMetadataFields().message, bytes, &heading, reading_);
  return heading;
}

Heading ObjectDecoder::ReadProtobufStatus(std::string_view bytes) {
  Heading heading;
  WalkProtobuf(*HeadingFields().message, bytes, &heading, reading_);
  return heading;
}

Result<Heading> ObjectDecoder::ReadJsonHeading(std::string_view member) {
  // Any kind is free to use these names for something else, so only a syntax error counts.
  Heading heading;
  if (!json_.Walk(*HeadingFields().message, &heading, reading_, member)) {
    return Fail(Code::kInvalid, "{}", reading_.problem);
  }
  return heading;
}

Result<ObjectPtr> ObjectDecoder::DecodeJson(const ResourceType& type, std::string_view member) {
  Draft& draft = DraftFor(type);
  const bool is_json = json_.Walk(*type.schema->fields, draft.Reset(), reading_, member);
  if (is_json && type.schema->is_a_guess) reading_.problem.clear();
  return Finish(type, draft);
}

std::string ObjectDecoder::TrimJson(const ResourceType& type, std::string_view api_version) {
  JsonWriter out;
  out.BeginObject().Field("apiVersion", api_version).Field("kind", type.api_kind);
  json_.Trim(*type.schema->fields, out);
  return out.EndObject().Take();
}

}  // namespace runlens
