#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "auth/caller.h"
#include "base/io/byte_stream.h"
#include "base/result.h"
#include "inventory/visibility.h"
#include "rights/access.h"

// Each question is declared once, here. The CLI, the HTTP API and its OpenAPI description are made from these rows.
namespace runlens {

class RunsElsewhere;
struct Services;

// The size of a page, unless `limit` gives another.
inline constexpr std::int64_t kDefaultLimit = 200;

struct Parameter {
  enum class Type : std::uint8_t { kString, kInteger, kBoolean };

  std::string_view name;
  std::string_view help;
  Type type = Type::kString;
  bool required = false;
  bool repeated = false;                  // Given several times, or separated by commas.
  std::vector<std::string_view> choices;  // If not empty, the only values allowed.
  std::int64_t minimum = 0;               // For an integer.
  std::int64_t maximum = INT64_MAX;
  std::size_t max_length = 1024;
  // On a command line: "-l,--selector SELECTOR", "--problems", or "RUN" for a word by itself. Empty if it has no place.
  std::string_view usage;
};

// Values by parameter name, as text.
class Arguments {
 public:
  using Values = std::vector<std::pair<std::string, std::string>>;

  Arguments() = default;
  explicit Arguments(Values values) : values_(std::move(values)) {}

  void Add(std::string_view name, std::string_view value) { values_.emplace_back(name, value); }
  bool Has(std::string_view name) const;
  // The last value of `name`, or empty.
  std::string_view Get(std::string_view name) const;
  std::vector<std::string_view> GetAll(std::string_view name) const;
  std::optional<std::int64_t> GetInteger(std::string_view name) const;
  bool GetBoolean(std::string_view name) const;
  const Values& values() const { return values_; }

 private:
  Values values_;
};

struct Request {
  Caller caller;
  Arguments arguments;
  std::stop_token stop;
  Visibility visibility;                           // What the caller may see. Invoke sets it for the handler.
  std::shared_ptr<const RunsElsewhere> elsewhere;  // Set for a list of several clusters that share runs.
};

// One JSON document, made piece by piece as it is read. It holds no snapshot, so a slow reader blocks nobody.
using Reply = std::unique_ptr<ByteStream>;

struct Operation {
  std::string_view name;  // Its route is /api/v1/inspect/<name>.
  std::string_view help;
  std::vector<Parameter> parameters;
  // A JSON Schema of the reply. It can refer to "#/components/schemas/<name>" of SharedSchemas.
  std::string_view reply_schema;
  Result<Reply> (*handler)(Services& services, const Request& request);
  Shows shows = Shows::kEverything;
  std::string_view body;  // The parameter that is the body of its request, which is then a POST. Empty for a GET.
};

std::span<const Operation* const> Operations();
const Operation* FindOperation(std::string_view name);
// A JSON object of the schemas that several replies use, by name.
std::string_view SharedSchemas();

// Refuses, by name, an argument that `parameters` do not allow; and splits repeated ones at commas.
Result<Arguments> CheckArguments(const std::vector<Parameter>& parameters, const Arguments& arguments);
// What `request` needs, for a reply that `shows` so much.
Access AccessOf(const Request& request, Shows shows);

// The one way in for every front end: checks the arguments and the caller's rights, then answers. The reply breaks off
// if a right is revoked while it is read. Can block on the network.
Result<Reply> Invoke(const Operation& operation, Services& services, Request request);

}  // namespace runlens
