#pragma once

#include <string_view>

#include "base/text/text.h"
#include "model/object.h"
#include "sources/decode/resource_types.h"

namespace runlens {

// Stands in for a UID that hand-written input lacks. An object and the references to it get the same one.
Text MadeUpUid(std::string_view api_kind, std::string_view ns, std::string_view name);
bool IsMadeUpUid(std::string_view uid);

// Fills in the namespace and the UIDs that `object` lacks.
void CompleteIdentity(const ResourceType& type, Object& object);

}  // namespace runlens
