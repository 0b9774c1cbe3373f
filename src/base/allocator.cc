#include "base/allocator.h"

#include <malloc.h>

namespace runlens {

#ifdef __GLIBC__

// Only address space: a page counts as memory once it is touched.
void GrowHeapsInLargeSteps() { mallopt(M_TOP_PAD, 16 << 20); }
void ReleaseFreeMemory() { malloc_trim(0); }

#else

void GrowHeapsInLargeSteps() {}
void ReleaseFreeMemory() {}

#endif

}  // namespace runlens
