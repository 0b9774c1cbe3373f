#pragma once

#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/json/json_writer.h"
#include "base/time.h"
#include "operations/operation.h"

namespace runlens {

// Puts a reply together from steps that run only as it is read, so that a large one is never held as text.
// The steps run after the snapshot is gone: they must own what they write.
class ReplyBuilder {
 public:
  void Add(std::function<void(JsonWriter&)> write);

  // A member `key` that is an array of `rows`, each written by `write(json, row)`.
  template <typename Row, typename Write>
  void AddArray(std::string key, std::vector<Row> rows, Write write) {
    Add([key = std::move(key)](JsonWriter& json) { json.Key(key).BeginArray(); });
    steps_.emplace_back(
        [rows = std::move(rows), write = std::move(write), next = std::size_t{0}](JsonWriter& json) mutable {
          if (next < rows.size()) write(json, rows[next++]);
          return next == rows.size();
        });
    Add([](JsonWriter& json) { json.EndArray(); });
  }

  Reply Build();

 private:
  std::deque<std::function<bool(JsonWriter&)>> steps_;  // Each is called until it returns true.
};

// Opens a reply's object with `observed_at`, and then `errors`.
JsonWriter& BeginAnswer(JsonWriter& json, Time observed_at);
void BeginAnswer(JsonWriter& json, Time observed_at, const std::vector<std::string>& errors);
// Unix seconds, or null if `time` is not set.
void WriteUnixTime(JsonWriter& json, std::string_view key, Time time);

}  // namespace runlens
