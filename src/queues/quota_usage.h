#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "inventory/quota_charge.h"

namespace runlens {

class QuotaNode;

// The quota of one flavor and resource at one ClusterQueue or cohort.
struct QuotaCell {
  FlavorResource of;
  const QuotaNode* node = nullptr;
  const QuotaCell* parent = nullptr;
  std::vector<const QuotaCell*> children;
  std::size_t index = 0;  // In a QuotaUsage.
  Amount subtree = 0;     // Its own nominal quota, plus what its children lend.
  Amount kept = 0;        // What it never lends.
  std::optional<Amount> borrowing_limit;

  // What it could take if everything else ended: Kueue's "maximum capacity".
  Amount Potential() const;
};

struct CellAmount {
  const QuotaCell* cell;
  Amount amount;

  auto operator<=>(const CellAmount&) const = default;
};

// Amounts of one ClusterQueue's quota, each cell once.
using QuotaCharge = std::vector<CellAmount>;

Amount AmountIn(const QuotaCharge& charge, const QuotaCell& cell);
void AddTo(QuotaCharge& charge, const QuotaCell& cell, Amount more);

// What is reserved in the cells of a QuotaTree, with Kueue's arithmetic. Copy it to ask "what if".
class QuotaUsage {
 public:
  // Makes room for one more cell, and returns its index.
  std::size_t AddCell();
  // The same cells with nothing reserved.
  QuotaUsage Emptied() const;

  // By a queue's Workloads; for a cohort, what its children take beyond what they keep to themselves.
  Amount Used(const QuotaCell& cell) const;
  Amount Borrowed(const QuotaCell& cell) const;
  // Whether `more` would take it past the quota of its own subtree.
  bool Exceeds(const QuotaCell& cell, Amount more = 0) const;
  // What is left of the part that it never lends.
  Amount KeptAndUnused(const QuotaCell& cell) const;
  // What it could take right now, borrowing included. Never negative.
  Amount Available(const QuotaCell& cell) const;
  bool Fits(const QuotaCharge& charge) const;

  // A negative amount gives back.
  void Charge(const QuotaCell& cell, Amount amount);
  void Charge(const QuotaCharge& charge);
  void Refund(const QuotaCharge& charge);

 private:
  Amount Headroom(const QuotaCell& cell) const;

  // A sum that had saturated could not be taken apart again.
  std::vector<__int128> used_;
};

}  // namespace runlens
