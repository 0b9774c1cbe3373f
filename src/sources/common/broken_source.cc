#include "sources/common/broken_source.h"

#include <utility>

namespace runlens {
namespace {

class BrokenSource : public Source {
 public:
  BrokenSource(System system, Error cause) : system_(system), cause_(std::move(cause)) {}

  System system() const override { return system_; }
  std::string Describe() const override { return system_ == System::kNomad ? "Nomad" : "Kubernetes"; }
  std::string DefaultNamespace() const override { return ""; }

  void Read(const SourceRequest& request) override {
    for (const auto& [kind, noun] : {std::pair(Kind::kOwner, "runs"), std::pair(Kind::kNode, "nodes")}) {
      const Collection collection{system_, kind, fmt::format("{} {}", Describe(), noun), ""};
      request.on_batch({.coverage = {collection, Coverage::State::kUnread, SystemNow(), cause_}});
    }
  }

  void Watch(const SourceRequest& request) override {
    Read(request);
    if (request.on_synced) request.on_synced();
  }

 private:
  System system_;
  Error cause_;
};

}  // namespace

std::unique_ptr<Source> MakeBrokenSource(System system, Error cause) {
  return std::make_unique<BrokenSource>(system, std::move(cause));
}

}  // namespace runlens
