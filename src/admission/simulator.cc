#include "admission/simulator.h"

#include <algorithm>
#include <set>
#include <utility>

#include "admission/cycles.h"
#include "admission/standing.h"
#include "inventory/workload_slices.h"
#include "queues/fair_usage.h"

namespace runlens {
namespace {

// Under fair sharing Workloads can take turns at preempting each other for ever.
constexpr int kMostEvictionsEach = 8;

double WeighCharge(const QuotaCharge& charge, const KueueSettings& settings) {
  double sum = 0;
  for (const auto& [cell, amount] : charge) sum += WeighUsage(cell->of.resource, amount, settings.usage_weights);
  return sum;
}

}  // namespace

class Simulator::State {
 public:
  explicit State(const QueueSystem& system)
      : roster_(std::make_shared<Roster>(system)),
        board_(roster_->NewBoard()),
        doubts_(system.doubts),
        now_(system.now),
        last_stamp_(system.now) {
    std::vector<QuotaHolder> holders;
    std::vector<const Contender*> waiters;
    for (const Workload* workload : system.workloads) {
      const Contender& contender =
          roster_->Enroll(*workload, QueueEntry::Pending(*workload), true, FindReplaced(*workload, system));
      last_stamp_ = std::max(last_stamp_, contender.place.since);
      if (contender.feeder > 0)
        board_.LineOf(*contender.queue).consumed(contender.feeder) += roster_->UnsampledUsageOf(*workload);
      if (workload->holds_quota() && contender.queue != nullptr) {
        holders.push_back({workload, &contender, QueueEntry::Since(*workload, "QuotaReserved").since,
                           &roster_->GrantInStatus(contender)});
      } else if (!workload->is_finished()) {
        waiters.push_back(&contender);
      }
    }
    // In order, each is added at the end of its list.
    std::sort(holders.rbegin(), holders.rend());
    std::ranges::sort(waiters, std::less(), &Contender::place);
    for (const QuotaHolder& holder : holders) {
      if (holder.workload->TrueCondition("Evicted") != nullptr) stopping_.insert(stopping_.begin(), holder.contender);
      last_stamp_ = std::max(last_stamp_, holder.reserved_at);
      Hold(holder);
    }
    for (const Contender* waiter : waiters) Enqueue(*waiter, true);
  }

  void Submit(const Workload& workload) {
    QueueEntry place = QueueEntry::Pending(workload);
    if (!IsSet(place.since)) place.since = Stamp();
    last_stamp_ = std::max(last_stamp_, place.since);
    Enqueue(roster_->Enroll(workload, place, false, nullptr));
  }

  void End(const Workload& workload) {
    const auto is_it = [&](const Contender* contender) { return contender->workload == &workload; };
    std::erase_if(stopping_, is_it);
    victims_.erase(&workload);
    if (const QuotaHolder* holder = FindHolder(workload)) return Release(*holder);
    if (const Contender* waiter = FindWaiter(workload)) return Dequeue(*waiter);
    std::erase_if(set_aside_, is_it);
  }

  void AdvanceTo(Time now) {
    if (now <= now_) return;
    if (roster_->settings().admission_fair_sharing) DecayUsage(DecayIn(now - now_, roster_->settings()));
    now_ = now;
    for (const Contender* contender : std::exchange(set_aside_, {})) Enqueue(*contender);
  }

  std::vector<Decision> Schedule() {
    for (const Contender* contender : std::exchange(stopping_, {})) Evict(*contender);
    std::vector<Decision> decisions;
    while (!unsettled_.empty()) {
      const auto [id, root] = *unsettled_.begin();
      Settle(*root, decisions);
      unsettled_.erase(id);
    }
    return decisions;
  }

  Time now() const { return now_; }
  const Board& board() const { return board_; }
  const Roster& roster() const { return *roster_; }

  const QuotaHolder* FindHolder(const Workload& workload) const {
    const QuotaNode* queue = roster_->QueueOf(workload);
    return queue == nullptr ? nullptr : board_.LineOf(*queue).FindHolder(workload);
  }

  const Contender* FindWaiter(const Workload& workload) const {
    const QuotaNode* queue = roster_->QueueOf(workload);
    return queue == nullptr ? nullptr : board_.LineOf(*queue).FindWaiter(workload);
  }

  Standing StandingOf(const Workload& workload) const {
    Standing standing;
    const QuotaHolder* holder = FindHolder(workload);
    const Contender* contender = holder == nullptr ? FindWaiter(workload) : holder->contender;
    if (holder != nullptr) {
      standing = StandingOfHolder(*holder, *roster_, board_);
    } else if (contender != nullptr) {
      standing = StandingOfWaiter(*contender, *roster_, board_);
    } else if (const auto aside = std::ranges::find(set_aside_, &workload, &Contender::workload);
               aside != set_aside_.end()) {
      standing = StandingOutsideLine(**aside, *roster_, board_);
    }
    if (const auto found = victims_.find(&workload); found != victims_.end()) standing.victims = found->second;
    for (Doubt doubt : doubts_) {
      if (doubt.about == Doubt::About::kRivals)
        doubt.is_decisive = contender != nullptr && RestsOnRivals(*contender, standing);
      standing.doubts.push_back(std::move(doubt));
    }
    if (contender != nullptr && flapping_.contains(&contender->queue->root()))
      standing.doubts.push_back({Doubt::About::kUnsettled, {}, true});
    return standing;
  }

 private:
  static const Workload* FindReplaced(const Workload& workload, const QueueSystem& system) {
    const std::string_view name = NameOfReplacedSlice(workload);
    if (name.empty() || workload.holds_quota()) return nullptr;
    const auto found = std::ranges::find_if(system.workloads, [&](const Workload* other) {
      return other->name == name && other->ns == workload.ns && other->holds_quota();
    });
    return found == system.workloads.end() ? nullptr : *found;
  }

  // A time after all before it.
  Time Stamp() { return last_stamp_ = std::max(last_stamp_, now_) + Duration(1); }

  void Unsettle(const QuotaNode& queue) { unsettled_[queue.root().id()] = &queue.root(); }

  // With `as_observed`, one that Kueue has refused stays parked, unless the quota has come free since.
  void Enqueue(const Contender& contender, bool as_observed = false) {
    if (contender.bar || contender.workload->requeue_at > now_) return set_aside_.push_back(&contender);
    const Demand& demand = roster_->DemandFor(contender);
    const bool may_park = as_observed && !contender.queue->queue()->is_strict();
    const bool is_parked =
        may_park && contender.refusal == Refusal::kQuota &&
        AssignFlavors(demand, demand.min_counts, board_.usage, {}, {}).mode != Assignment::Mode::kFit;
    QueueLine& line = board_.LineOf(*contender.queue);
    line.Enqueue(contender, is_parked);
    if (may_park && contender.refusal == Refusal::kPreempting) line.Favor(contender);
    if (contender.replaces != nullptr) growing_.push_back(&contender);
    Unsettle(*contender.queue);
  }

  void Dequeue(const Contender& contender) {
    board_.LineOf(*contender.queue).Dequeue(contender);
    std::erase(growing_, &contender);
    Unsettle(*contender.queue);
  }

  void Hold(const QuotaHolder& holder) {
    board_.usage.Charge(holder.charge());
    board_.LineOf(*holder.contender->queue).Hold(holder);
  }

  // The slice that was to replace it goes with it.
  void Release(const QuotaHolder& holder) {
    const Contender& contender = *holder.contender;
    board_.usage.Refund(holder.charge());
    board_.LineOf(*contender.queue).Drop(holder);
    const auto slice = std::ranges::find(growing_, contender.workload, &Contender::replaces);
    if (slice != growing_.end()) Dequeue(**slice);
    refunded_.insert(&contender.queue->root());
    nodes_were_freed_ = true;
    Unsettle(*contender.queue);
  }

  void Evict(const Contender& contender) {
    const QuotaHolder* holder = FindHolder(*contender.workload);
    if (holder == nullptr) return;
    Release(*holder);
    Enqueue(contender);
  }

  void Admit(const Move& move, std::vector<Decision>& decisions) {
    const Contender& contender = *move.contender;
    QueueLine& line = board_.LineOf(*contender.queue);
    if (contender.replaces != nullptr && std::ranges::count(growing_, &contender) == 0) return;
    QuotaCharge charge = move.assignment.charge;
    if (const KueueSettings& settings = roster_->settings(); contender.feeder > 0)
      line.consumed(contender.feeder) += EntryShare(settings) * WeighCharge(charge, settings);
    Dequeue(contender);
    if (const QuotaHolder* replaced = contender.replaces == nullptr ? nullptr : line.FindHolder(*contender.replaces)) {
      for (const auto& [cell, amount] : replaced->charge()) AddTo(charge, *cell, amount);
      Release(*replaced);
    }
    const QuotaGrant& grant = roster_->GrantFor(contender, move.assignment, charge);
    decisions.push_back({Decision::Action::kAdmitted, contender.workload, nullptr, grant.pod_sets});
    Hold({contender.workload, &contender, Stamp(), &grant});
  }

  void Preempt(const Move& move, std::vector<Decision>& decisions) {
    const Contender& preemptor = *move.contender;
    QueueLine& line = board_.LineOf(*preemptor.queue);
    line.SetScan(preemptor, {});
    const bool still_waits = preemptor.replaces == nullptr || std::ranges::count(growing_, &preemptor) > 0;
    if (still_waits && !preemptor.queue->queue()->is_strict()) line.Favor(preemptor);
    std::vector<const Workload*>& victims = victims_[preemptor.workload];
    for (const Contender* victim : move.victims) {
      decisions.push_back({Decision::Action::kPreempted, victim->workload, preemptor.workload, {}});
      if (std::ranges::count(victims, victim->workload) == 0) victims.push_back(victim->workload);
      Evict(*victim);
    }
  }

  // Kueue tries the parked Workloads again a second after quota is given back, so the others get to it first.
  void Settle(const QuotaNode& root, std::vector<Decision>& decisions) {
    std::map<const Contender*, int> evictions;
    flapping_.erase(&root);
    while (!flapping_.contains(&root)) {
      const std::vector<Move> moves = RunCycles(root, nodes_were_freed_, *roster_, board_);
      for (const Move& move : moves) {
        if (!move.victims.empty()) Preempt(move, decisions);
        if (std::ranges::any_of(move.victims, [&](const Contender* v) { return ++evictions[v] > kMostEvictionsEach; }))
          flapping_.insert(&root);
      }
      // An admission counts on all the victims of its cycle being gone.
      for (const Move& move : moves) {
        if (move.victims.empty()) Admit(move, decisions);
      }
      if (!moves.empty()) continue;
      if (refunded_.erase(&root) == 0) return;
      for (const QuotaNode* queue : roster_->ActiveQueuesOf(root)) board_.LineOf(*queue).UnparkAll();
    }
  }

  void DecayUsage(double share) {
    for (QueueLine& line : board_.lines) {
      if (line.feeder_count() == 1) continue;
      for (std::size_t i = 1; i < line.feeder_count(); ++i) line.consumed(i) *= 1 - share;
      for (const QuotaHolder& holder : line.holders()) {
        if (holder.contender->feeder > 0)
          line.consumed(holder.contender->feeder) += share * WeighCharge(holder.charge(), roster_->settings());
      }
      // Another head can come to the front.
      if (const Contender* head = line.Head()) Unsettle(*head->queue);
    }
  }

  std::shared_ptr<Roster> roster_;
  Board board_;
  std::vector<Doubt> doubts_;
  Time now_;
  Time last_stamp_;
  std::vector<const Contender*> set_aside_;  // Barred, or backing off.
  std::vector<const Contender*> stopping_;   // Evicted before the simulation began, and still holding quota.
  std::vector<const Contender*> growing_;    // Slices that wait to replace another.
  std::map<const Workload*, std::vector<const Workload*>> victims_;  // By preemptor.
  bool nodes_were_freed_ = false;
  // Of the trees, each by its root.
  std::map<std::size_t, const QuotaNode*> unsettled_;
  std::set<const QuotaNode*> refunded_;
  std::set<const QuotaNode*> flapping_;
};

Simulator::Simulator(const QueueSystem& system) : state_(std::make_unique<State>(system)) {}
Simulator::Simulator(const Simulator& other) : state_(std::make_unique<State>(*other.state_)) {}
Simulator& Simulator::operator=(const Simulator& other) { return *this = Simulator(other); }
Simulator::Simulator(Simulator&& other) noexcept = default;
Simulator& Simulator::operator=(Simulator&& other) noexcept = default;
Simulator::~Simulator() = default;

void Simulator::Submit(const Workload& workload) { state_->Submit(workload); }
void Simulator::End(const Workload& workload) { state_->End(workload); }
void Simulator::AdvanceTo(Time now) { state_->AdvanceTo(now); }
std::vector<Decision> Simulator::Schedule() { return state_->Schedule(); }
Time Simulator::now() const { return state_->now(); }
bool Simulator::HoldsQuota(const Workload& workload) const { return state_->FindHolder(workload) != nullptr; }
std::size_t Simulator::CountEnrolled() const { return state_->roster().size(); }
std::size_t Simulator::CountClasses() const { return state_->roster().class_count(); }
Standing Simulator::StandingOf(const Workload& workload) const { return state_->StandingOf(workload); }

std::vector<const Workload*> Simulator::Holders() const {
  std::vector<const Workload*> holders;
  for (const QueueLine& line : state_->board().lines) {
    for (const QuotaHolder& holder : line.holders()) holders.push_back(holder.workload);
  }
  return holders;
}

std::vector<const Workload*> Simulator::Pending() const {
  std::vector<const Workload*> pending;
  for (const QueueLine& line : state_->board().lines) {
    for (const Contender* waiter : line.Waiters()) pending.push_back(waiter->workload);
  }
  return pending;
}

std::vector<std::vector<Text>> Simulator::FlavorChoices(const Workload& workload, std::size_t pod_set) const {
  constexpr std::size_t kMostChoices = 256;
  const Contender* waiter = state_->FindWaiter(workload);
  if (waiter == nullptr) return {};
  std::vector<std::vector<Text>> choices(1);
  for (const Demand::Part& part : waiter->demand->demand.parts) {
    if (part.pod_set != pod_set) continue;
    if (choices.size() * part.options.size() > kMostChoices) return {};
    for (const std::vector<Text>& start : std::exchange(choices, {})) {
      for (const Demand::Option& option : part.options) choices.emplace_back(start).push_back(option.flavor);
    }
  }
  return choices;
}

}  // namespace runlens
