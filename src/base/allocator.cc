#include "base/allocator.h"

#include <malloc.h>

namespace runlens {

#ifdef __GLIBC__

// Only address space: a page counts as memory once it is touched.
void GrowHeapsInLargeSteps() { mallopt(M_TOP_PAD, 16 << 20); }

void ShareFewHeaps() { mallopt(M_ARENA_MAX, 4); }

void KeepHeapsTight() {
  constexpr int kLargeBytes = 512 << 10;  // More than a page of a reply needs, so that those cost no system call.
  mallopt(M_TOP_PAD, kLargeBytes);
  mallopt(M_MMAP_THRESHOLD, kLargeBytes);
}

void ReleaseFreeMemory() { malloc_trim(0); }

#else

void GrowHeapsInLargeSteps() {}
void ShareFewHeaps() {}
void KeepHeapsTight() {}
void ReleaseFreeMemory() {}

#endif

}  // namespace runlens
