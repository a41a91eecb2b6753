/* The exported anchor's texts and properties, from those of the inputs. */
#pragma once

#include "export/events.h"

/* `results` is by location. */
void merge_anchors(struct trace *trace, const struct exported_location *results,
                   struct anchor *anchor);
