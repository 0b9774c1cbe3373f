#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/run.h"
#include "model/verdict.h"

namespace runlens {

enum class RunEvent : std::uint8_t { kFailed, kStuck, kStarted, kPreempted, kEnded };
inline constexpr std::string_view kRunEventNames[] = {"failed", "stuck", "started", "preempted", "ended"};
inline std::string_view RunEventName(RunEvent event) { return kRunEventNames[static_cast<std::size_t>(event)]; }

// What happened longer ago is not sent, and what could not be delivered for so long is given up.
inline constexpr Duration kNewsLasts = 24h;

// An event as one server saw it. Other replicas see it too, and so does this one after a restart.
struct Sighting {
  RunEvent event = RunEvent::kFailed;
  std::string name;  // The same in each sighting of it.
  Time at;           // Before the server's start for all that it found already so.
  // Zero for a moment, such as a start. A state, such as a crash loop, is over once it has not been seen for so long,
  // and can then happen again under the same name.
  Duration ends_after{};
  std::string follows;     // The name of another that says much the same, if that was sent just now.
  bool can_recur = false;  // A Nomad job can run again under its id, and then what this follows is news again.
  RunPtr run;
  std::optional<Verdict> verdict;  // If it took logs. Otherwise it is reached only for what is sent.

  bool is_state() const { return ends_after > Duration::zero(); }
};

}  // namespace runlens
