#pragma once

// Hints to glibc's allocator. With another C library they do nothing.
namespace runlens {

// A thread's heap otherwise grows by one page at a time, with a system call for each. Call it before starting threads.
void GrowHeapsInLargeSteps();
// Before a lasting process starts its threads. It would get eight heaps a core, each growing to its own busiest moment.
void ShareFewHeaps();

// The opposite, for a process that lives on: each thread's heap would keep a large step of what it last freed.
void KeepHeapsTight();

// Gives free pages back to the system: what one thread frees, no other thread would reuse.
void ReleaseFreeMemory();

}  // namespace runlens
