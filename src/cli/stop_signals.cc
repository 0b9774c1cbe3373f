#include "cli/stop_signals.h"

#include <semaphore.h>

#include <csignal>
#include <utility>

namespace runlens {
namespace {

// Posting is one of the few things that a handler may do. A blocked mask would be simpler, but
// credential plugins would inherit it.
sem_t signalled;

void Handle(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

}  // namespace

StopSignals::StopSignals(std::stop_source stop) {
  sem_init(&signalled, 0, 0);
  Handle([](int /*signal*/) { sem_post(&signalled); });
  waiter_ = std::jthread([stop = std::move(stop)]() mutable {
    while (sem_wait(&signalled) != 0) {
    }
    stop.request_stop();
  });
}

StopSignals::~StopSignals() {
  Handle(SIG_DFL);
  sem_post(&signalled);
}

}  // namespace runlens
