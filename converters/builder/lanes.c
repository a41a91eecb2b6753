/* Nests the spans of each track. A span goes into the innermost one that can hold it, on whichever
 * lane that is, or else onto the first lane that is free. */
#include "builder/stages.h"

struct frame {
    int64_t begin, end;
    uint32_t family;
    bool leaf;
};

struct open_lane {
    uint32_t location;
    struct frame *stack;
};

static void lanes_free(struct open_lane **lanes)
{
    for_each (lane, *lanes)
        arrfree(lane->stack);
    arrfree(*lanes);
}

/* A span that ends as the next begins is over. A point at that time is still within it. */
static void close_past(struct open_lane *lane, const struct item *item)
{
    int64_t last_past = item->kind == ITEM_SPAN ? item->time : item->time - 1;
    while (arrlen(lane->stack) && arrlast(lane->stack).end <= last_past)
        arrpop(lane->stack);
}

static bool can_hold(const struct frame *frame, const struct item *item)
{
    return item->kind != ITEM_SPAN ||
           (item->end <= frame->end && !frame->leaf && item->family == frame->family);
}

/* NULL if it takes a new one. */
static struct open_lane *choose_lane(struct open_lane *lanes, const struct item *item)
{
    struct open_lane *holding = NULL, *vacant = NULL;
    for_each (lane, lanes) {
        close_past(lane, item);
        if (arrlen(lane->stack) == 0)
            vacant = vacant ? vacant : lane;
        else if (can_hold(&arrlast(lane->stack), item) &&
                 (!holding || arrlast(lane->stack).begin > arrlast(holding->stack).begin))
            holding = lane;
    }
    return holding ? holding : vacant;
}

static struct weave_error *add_lane(struct builder *builder, struct open_lane **lanes,
                                    uint32_t track)
{
    if (arrlen(*lanes) == MAX_LANES)
        return error_new(WEAVE_LIMIT, "more than %d spans overlap on '%s'", MAX_LANES,
                         builder_text(builder, builder->tracks[track].name));
    struct open_lane lane = {(uint32_t)arrlenu(builder->lanes)};
    arrput(builder->lanes, ((struct lane){track, (uint32_t)arrlenu(*lanes)}));
    arrput(*lanes, lane);
    return NULL;
}

/* A point of a flow remembers its place, which the messages made of it will take. */
static struct weave_error *place(struct builder *builder, struct open_lane *lane,
                                 const struct item *item, uint64_t turn)
{
    if (arrlen(lane->stack) == MAX_DEPTH)
        return error_new(WEAVE_LIMIT, "spans nest more than %d deep", MAX_DEPTH);
    struct item *placed;
    if (item->kind >= ITEM_FLOW_START) {
        int64_t time = item->kind == ITEM_LAUNCH ? INT64_MIN : item->time;
        placed =
            pass_on(&builder->flows, (struct sort_key){item->key, time, item->kind, turn}, item);
    } else {
        placed = pass_on(&builder->placed, (struct sort_key){lane->location, .turn = turn}, item);
    }
    placed->track = lane->location;
    if (item->kind == ITEM_SPAN) {
        placed->depth = (uint32_t)arrlenu(lane->stack);
        arrput(lane->stack, ((struct frame){item->time, item->end, item->family, item->leaf}));
    }
    return NULL;
}

struct weave_error *assign_lanes(struct builder *builder)
{
    scoped(lanes_free) struct open_lane *lanes = NULL;
    struct open_lane *lane = NULL;
    struct sort_key previous = {NONE};
    uint64_t turn = 0;
    for (const struct sorted *record; (record = sorter_next(&builder->timeline));) {
        TRY(check_now_and_then(builder, ++turn));
        const struct item *item = item_in(record);
        if (item->track != previous.group)
            lanes_free(&lanes);
        bool linked_to_previous = record->key.turn == previous.turn;
        lane = linked_to_previous ? lane : choose_lane(lanes, item);
        if (!lane) {
            TRY(add_lane(builder, &lanes, item->track));
            lane = &arrlast(lanes);
        }
        TRY(place(builder, lane, item, turn));
        previous = record->key;
    }
    /* OTF2's readers refuse an archive without locations. */
    if (!builder->lanes) {
        uint32_t process = builder_process(builder, "no events", CHARS(""));
        TRY(add_lane(builder, &lanes, builder_track(builder, process, "no events", CHARS(""))));
    }
    return NULL;
}
