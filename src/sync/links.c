#include "sync/links.h"

static void compare(struct link **links, enum fit_kind kind, const struct point *from,
                    const struct point *to)
{
    struct link_key key = {from->process, to->process, kind};
    if (key.from == key.to)
        return;
    ptrdiff_t known = hmgeti(*links, key);
    if (known < 0) {
        known = hmlen(*links);
        hmputs(*links, (struct link){key});
    }
    arrput((*links)[known].readings,
           ((struct reading){from->time, (int64_t)(to->time - from->time)}));
}

/* A collective is compared through its lowest processes only, which keeps the links linear. */
static void link_meeting(const struct sync *sync, uint32_t meeting, struct link **links)
{
    const struct point *hubs[2] = {0}; /* By whether they give. */
    for_each_point (index, sync, meeting) {
        const struct point *point = &sync->points[index], **hub = &hubs[point->gives];
        *hub = *hub && (*hub)->process <= point->process ? *hub : point;
    }
    for_each_point (index, sync, meeting) {
        const struct point *point = &sync->points[index];
        if (!point->gives)
            compare(links, FIT_LOWEST, hubs[true], point);
        else if (point != hubs[true])
            compare(links, FIT_LOWEST, point, hubs[false]);
        if (!point->gives && sync->meetings[meeting].together)
            compare(links, FIT_MIDDLE, hubs[false], point);
    }
}

struct link *find_links(const struct sync *sync)
{
    struct link *links = NULL;
    for (uint32_t meeting = 0; meeting < meeting_count(sync); meeting++)
        link_meeting(sync, meeting, &links);
    return links;
}

void links_free(struct link **links)
{
    for (size_t i = 0; i < hmlenu(*links); i++)
        arrfree((*links)[i].readings);
    hmfree(*links);
}
