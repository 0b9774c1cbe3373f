#include "queues/quota_usage.h"

#include <algorithm>

namespace runlens {
namespace {

Amount Excess(Amount amount, Amount over) { return std::max<Amount>(SaturatingAdd(amount, -over), 0); }

}  // namespace

Amount QuotaCell::Potential() const {
  if (parent == nullptr) return subtree;
  const Amount reachable = SaturatingAdd(kept, parent->Potential());
  return borrowing_limit ? std::min(reachable, SaturatingAdd(subtree, *borrowing_limit)) : reachable;
}

Amount AmountIn(const QuotaCharge& charge, const QuotaCell& cell) {
  for (const CellAmount& part : charge) {
    if (part.cell == &cell) return part.amount;
  }
  return 0;
}

void AddTo(QuotaCharge& charge, const QuotaCell& cell, Amount more) {
  for (CellAmount& part : charge) {
    if (part.cell != &cell) continue;
    part.amount = SaturatingAdd(part.amount, more);
    return;
  }
  charge.push_back({&cell, more});
}

std::size_t QuotaUsage::AddCell() {
  used_.push_back(0);
  return used_.size() - 1;
}

QuotaUsage QuotaUsage::Emptied() const {
  QuotaUsage empty;
  empty.used_.resize(used_.size());
  return empty;
}

Amount QuotaUsage::Used(const QuotaCell& cell) const {
  const __int128 used = used_[cell.index];
  if (used > kMaxAmount) return kMaxAmount;
  return used < -kMaxAmount ? -kMaxAmount : static_cast<Amount>(used);
}

Amount QuotaUsage::Borrowed(const QuotaCell& cell) const {
  return cell.parent == nullptr ? 0 : Excess(Used(cell), cell.subtree);
}

bool QuotaUsage::Exceeds(const QuotaCell& cell, Amount more) const { return used_[cell.index] + more > cell.subtree; }

Amount QuotaUsage::KeptAndUnused(const QuotaCell& cell) const { return Excess(cell.kept, Used(cell)); }

// Negative where more is reserved than there now is, which a child must see before it adds what it keeps.
Amount QuotaUsage::Headroom(const QuotaCell& cell) const {
  if (cell.parent == nullptr) return SaturatingAdd(cell.subtree, -Used(cell));
  Amount from_parent = Headroom(*cell.parent);
  if (cell.borrowing_limit) {
    const Amount lent_and_unused = cell.subtree - cell.kept - Excess(Used(cell), cell.kept);
    from_parent = std::min(from_parent, SaturatingAdd(lent_and_unused, *cell.borrowing_limit));
  }
  return SaturatingAdd(KeptAndUnused(cell), from_parent);
}

Amount QuotaUsage::Available(const QuotaCell& cell) const { return std::max<Amount>(Headroom(cell), 0); }

bool QuotaUsage::Fits(const QuotaCharge& charge) const {
  return std::ranges::all_of(charge, [&](const CellAmount& part) { return part.amount <= Available(*part.cell); });
}

void QuotaUsage::Charge(const QuotaCell& cell, Amount amount) {
  __int128 change = amount;
  for (const QuotaCell* at = &cell; at != nullptr && change != 0; at = at->parent) {
    __int128& used = used_[at->index];
    const __int128 before = used > at->kept ? used : at->kept;
    used += change;
    change = (used > at->kept ? used : at->kept) - before;
  }
}

void QuotaUsage::Charge(const QuotaCharge& charge) {
  for (const auto& [cell, amount] : charge) Charge(*cell, amount);
}

void QuotaUsage::Refund(const QuotaCharge& charge) {
  for (const auto& [cell, amount] : charge) Charge(*cell, -amount);
}

}  // namespace runlens
