#pragma once

#include "admission/queue_system.h"

namespace runlens {

// Where Kueue's configuration was not read: what the status of the queues and Workloads gives away of it.
KueueSettings GuessSettings(const QueueSystem& system);

}  // namespace runlens
