#pragma once

#include <memory>
#include <string_view>

#include "base/json/json_writer.h"
#include "base/result.h"
#include "schema/schema.h"

namespace runlens {

// Visits the described fields of one JSON object after another. Keys can come in any order, and a null
// counts as absent. What is not described is passed over without recursion, however deep it is nested.
class JsonWalker {
 public:
  JsonWalker();
  JsonWalker(const JsonWalker&) = delete;
  JsonWalker& operator=(const JsonWalker&) = delete;
  ~JsonWalker();

  // Takes a copy of `json`, which can then be walked any number of times.
  void Load(std::string_view json);
  // Reads the loaded object, or with `member` the object of that name in it. Faults go to `reading.problem`.
  // False if it is no valid JSON object at all.
  bool Walk(const Message& message, void* target, Reading& reading, std::string_view member = {});
  // Copies the described members into the object that `out` has open. Only for an object that Walk accepts.
  void Trim(const Message& message, JsonWriter& out);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace runlens
