/* What the converters of GPU profilers share. */
#pragma once

#include "builder/builder.h"

/* The role of a kernel. An NCCL or RCCL collective that ends on all ranks together has one that
 * makes it evidence for synchronising clocks. `operation` is what the profiler says that the kernel
 * does, or empty: one kernel may serve several operations. */
OTF2_RegionRole kernel_role(struct chars name, struct chars operation);
