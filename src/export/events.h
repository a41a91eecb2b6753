/* The event stage of an export: each location's events, rewritten in the trace's ids and ticks. */
#pragma once

#include "shape/shape.h"

struct exported_location {
    struct event_file file;
    bool kinds[EVENT_KIND_END]; /* Those that it holds, other than plain calls. */
    struct finding *findings;
};

/* Fills the locations' directory of the archive `anchor_path`, and `results`, by location. Sets the
 * anchor's chunk sizes. */
struct weave_error *export_events(const struct trace *trace, const struct shape *shape,
                                  const char *anchor_path, struct anchor *anchor,
                                  const struct weave_options *options,
                                  struct exported_location *results);
