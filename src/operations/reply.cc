#include "operations/reply.h"

namespace runlens {
namespace {

class SteppedReply : public ByteStream {
 public:
  explicit SteppedReply(std::deque<std::function<bool(JsonWriter&)>> steps) : steps_(std::move(steps)) {}

  Result<std::string_view> Read() override {
    constexpr std::size_t kPieceBytes = std::size_t{64} << 10U;
    while (!steps_.empty() && json_.size() < kPieceBytes) {
      if (steps_.front()(json_)) steps_.pop_front();
    }
    piece_ = json_.Take();
    return piece_;
  }

 private:
  std::deque<std::function<bool(JsonWriter&)>> steps_;
  JsonWriter json_;
  std::string piece_;
};

}  // namespace

void ReplyBuilder::Add(std::function<void(JsonWriter&)> write) {
  steps_.emplace_back([write = std::move(write)](JsonWriter& json) {
    write(json);
    return true;
  });
}

Reply ReplyBuilder::Build() { return std::make_unique<SteppedReply>(std::move(steps_)); }

JsonWriter& BeginAnswer(JsonWriter& json, Time observed_at) {
  return json.BeginObject().Field("observed_at", FormatIso8601(observed_at));
}

void BeginAnswer(JsonWriter& json, Time observed_at, const std::vector<std::string>& errors) {
  BeginAnswer(json, observed_at).ArrayField("errors", errors);
}

void WriteUnixTime(JsonWriter& json, std::string_view key, Time time) {
  json.Field(key, IsSet(time) ? std::optional(ToUnixSeconds(time)) : std::nullopt);
}

}  // namespace runlens
