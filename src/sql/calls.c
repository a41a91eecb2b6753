/* The table `calls`: a row for each call, when it ends. What a call is nested in depends on all
 * the events before it, so a location is read from its start, and until no wanted call is left. */
#include "analysis/call_stack.h"
#include "sql/event_scan.h"

enum {
    LOCATION,
    REGION,
    NAME,
    START_NS,
    DURATION_NS,
    SELF_NS,
    DEPTH,
    END_NS,
    EVENT,
    CALLER,
    CALLING_CONTEXT,
    RECURSIVE,
    SAMPLED,
    CUT,
};

struct calls_scan {
    struct event_scan events;
    struct call_stack stack;
    struct range times;        /* A wanted call lies in a location that has events in them. */
    const struct frame *frame; /* The row. */
    uint64_t ended;            /* Calls of this location, wanted or not. */
    uint64_t awaited;          /* Open calls that may be wanted. */
};

static struct weave_error *start(struct scan *scan)
{
    struct calls_scan *self = (struct calls_scan *)scan;
    event_scan_start(&self->events, LOCATION);
    self->stack = call_stack_new(&scan->trace->definitions);
    struct range starts = scan->ranges[START_NS], ends = scan->ranges[END_NS];
    self->times = (struct range){MAX(starts.low, ends.low), MIN(starts.high, ends.high)};
    return NULL;
}

/* By what is known when a call begins. */
static bool may_be_wanted(const struct scan *scan, const struct frame *frame, size_t depth)
{
    if (!range_holds(scan->ranges[START_NS], (int64_t)frame->start) ||
        !range_holds(scan->ranges[DEPTH], (int64_t)depth) ||
        !range_holds(scan->ranges[REGION], (int64_t)frame->region))
        return false;
    if (!scan->texts[NAME])
        return true;
    const struct definitions *set = &scan->trace->definitions;
    const struct definition *region = definitions_get(set, SPACE_REGION, frame->region);
    return region && text_equal(definitions_text(set, region->region.name), scan->texts[NAME]);
}

/* Takes the last event's steps up to the next wanted call. Returns whether there is one. */
static bool find_row(struct calls_scan *self)
{
    struct scan *scan = &self->events.scan;
    for (const struct frame *frame; (frame = self->frame = call_stack_step(&self->stack));) {
        bool candidate = may_be_wanted(scan, frame, self->stack.depth - frame->open);
        if (frame->open) {
            self->awaited += candidate;
            continue;
        }
        self->ended++;
        self->awaited -= candidate;
        if (candidate && range_holds(scan->ranges[DURATION_NS], (int64_t)frame_duration(frame)) &&
            range_holds(scan->ranges[END_NS], (int64_t)frame->end)) {
            scan->row_id = location_row_id(scan, self->events.stream.location, self->ended);
            return true;
        }
    }
    return false;
}

static struct weave_error *take_event(struct calls_scan *self)
{
    struct event_scan *events = &self->events;
    if (events->time > events->scan.ranges[END_NS].high ||
        (events->time > events->scan.ranges[START_NS].high && !self->awaited))
        event_scan_skip_rest(events);
    events->event.time = (uint64_t)events->time;
    struct weave_error *error =
        call_stack_feed(&self->stack, &events->event, events->stream.reader.number);
    return error ? error_wrap(error, "%s", events->stream.reader.file.path) : NULL;
}

static struct weave_error *next(struct scan *scan)
{
    struct calls_scan *self = (struct calls_scan *)scan;
    struct event_scan *events = &self->events;
    while (!scan->done && !find_row(self)) {
        if (event_scan_read(events)) {
            TRY(take_event(self));
        } else if (self->stack.depth) {
            TRY(event_scan_error(events));
            call_stack_finish(&self->stack);
        } else {
            self->ended = 0;
            TRY(event_scan_next_location(events, self->times, false));
        }
    }
    return NULL;
}

static void give(const struct scan *scan, int column, sqlite3_context *result)
{
    const struct calls_scan *self = (const struct calls_scan *)scan;
    const struct frame *frame = self->frame;
    switch (column) {
    case LOCATION:
        return result_integer(result, self->events.stream.location);
    case REGION:
        return result_reference(result, frame->region);
    case NAME:
        return result_region_name(scan, result, frame->region);
    case START_NS:
        return result_integer(result, frame->start);
    case DURATION_NS:
        return result_integer(result, frame_duration(frame));
    case SELF_NS:
        return result_integer(result, frame_self_time(frame));
    case DEPTH:
        return result_integer(result, self->stack.depth);
    case END_NS:
        return result_integer(result, frame->end);
    case EVENT:
        return result_integer(result, frame->number);
    case CALLER:
        return result_reference(result, self->stack.depth ? frame[-1].region : UNDEFINED);
    case CALLING_CONTEXT:
        return result_reference(result, frame->context);
    case RECURSIVE:
        return result_integer(result, frame->recursive);
    case SAMPLED:
        return result_integer(result, frame->sampled);
    default:
        return result_integer(result, frame->cut);
    }
}

static void stop(struct scan *scan)
{
    call_stack_free(&((struct calls_scan *)scan)->stack);
    event_scan_stop(scan);
}

const struct sql_table calls_table = {
    .name = "calls",
    .columns = "location INTEGER, region INTEGER, name TEXT, start_ns INTEGER,"
               "duration_ns INTEGER, self_ns INTEGER, depth INTEGER, end_ns INTEGER,"
               "event INTEGER, caller INTEGER, calling_context INTEGER, is_recursive INTEGER,"
               "is_sampled INTEGER, is_cut INTEGER",
    .scan_size = sizeof(struct calls_scan),
    .seeks = COLUMN_BIT(LOCATION),
    .filters = COLUMN_BIT(REGION) | COLUMN_BIT(START_NS) | COLUMN_BIT(DURATION_NS) |
               COLUMN_BIT(DEPTH) | COLUMN_BIT(END_NS),
    .text_filters = COLUMN_BIT(NAME),
    .start = start,
    .next = next,
    .column = give,
    .stop = stop,
};
