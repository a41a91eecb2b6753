/* What the meetings say about pairs of clocks. */
#pragma once

#include "sync/fit.h"

struct link {
    struct link_key {
        uint32_t from, to; /* Processes. */
        uint32_t kind;     /* FIT_LOWEST: `to` took after `from` gave. FIT_MIDDLE: both together. */
    } key;
    struct reading *readings; /* An stb_ds array. */
    struct fit fit;
};

/* An stb_ds map. */
struct link *find_links(const struct sync *sync);
void links_free(struct link **links);
