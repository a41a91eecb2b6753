#include "sql/event_scan.h"

void event_scan_start(struct event_scan *events, int location_column)
{
    events->clock = nanosecond_clock(&events->scan.trace->timeline);
    scan_locations(&events->scan, location_column, &events->next_location, &events->end_location);
}

void event_scan_stop(struct scan *scan)
{
    stream_close(&((struct event_scan *)scan)->stream);
}

static bool has_events_in(const struct event_scan *events, uint64_t location, struct range times)
{
    const struct event_file *file = &events->scan.trace->files[location];
    return file->events && clock_nanoseconds(&events->clock, file->first_time) <= times.high &&
           clock_nanoseconds(&events->clock, file->last_time) >= times.low;
}

struct weave_error *event_scan_next_location(struct event_scan *events, struct range times,
                                             bool seek)
{
    TRY(event_scan_error(events));
    stream_close(&events->stream);
    while (events->next_location < events->end_location &&
           !has_events_in(events, events->next_location, times))
        events->next_location++;
    events->scan.done = events->next_location >= events->end_location;
    events->reading = !events->scan.done;
    if (events->scan.done)
        return NULL;

    TRY(stream_open(&events->stream, events->scan.trace, events->next_location++));
    if (!seek || times.low <= 0)
        return NULL;
    /* Several ticks may round to one nanosecond, so aim at the nanosecond before. */
    const struct timeline *timeline = &events->scan.trace->timeline;
    struct clock_scale to_ticks = {0, timeline->start, timeline->resolution, 1000000000};
    return stream_seek(&events->stream, clock_scale_any(&to_ticks, (uint64_t)times.low - 1));
}
