#include "analysis/profile.h"

#include "analysis/call_stack.h"
#include "analysis/samples.h"
#include "base/work.h"
#include "store/stream.h"

/* A job is a run of locations, so that small ones share the tables that go by region. A batch has
 * enough jobs to keep the threads busy, and few enough rows to keep in memory. */
enum { EVENTS_PER_JOB = 1 << 16, JOBS_PER_THREAD = 16 };

struct tally {
    const struct trace *trace;
    struct work *work;
    bool with_counters;
    struct nanosecond_clock clock;
    struct call_stack stack;
    uint32_t *row_of;    /* By region + 1: its position in the profile + 1, or 0. */
    uint32_t *column_of; /* The same, by member. */
    const struct profile_watcher *watcher;

    /* Of the location at hand. */
    struct location_profile *profile;
    uint64_t next_probe;
    struct sample_history history;
    double *gains; /* An stb_ds array: what each counter has gained so far. */
};

static void tally_free(struct tally *tally)
{
    call_stack_free(&tally->stack);
    free(tally->row_of);
    free(tally->column_of);
    sample_history_free(&tally->history);
    arrfree(tally->gains);
}

ALWAYS_INLINE struct profile_row *row_of(struct tally *tally, uint64_t region)
{
    uint32_t *position = &tally->row_of[region + 1];
    if (unlikely(!*position)) {
        arrput(tally->profile->rows, ((struct profile_row){region, .shortest = UINT64_MAX}));
        *position = (uint32_t)arrlen(tally->profile->rows);
    }
    return &tally->profile->rows[*position - 1];
}

static struct counter_total *counters_of(const struct tally *tally, struct profile_row *row)
{
    while (arrlen(row->counters) < arrlen(tally->gains))
        arrput(row->counters, (struct counter_total){0});
    return row->counters;
}

/* A region's total is the gains at the ends of its outermost calls less those at their starts. */
static void count_gains(struct tally *tally, const struct frame *frame)
{
    struct counter_total *counters = counters_of(tally, row_of(tally, frame->region));
    for (size_t i = 0; i < arrlenu(tally->gains); i++)
        counters[i].total += frame->open ? -tally->gains[i] : tally->gains[i];
}

static void probe(struct tally *tally, const struct frame *frame, uint64_t time)
{
    if (frame->open)
        frame = frame == tally->stack.frames ? NULL : frame - 1;
    tally->next_probe =
        tally->watcher->on_probe(tally->watcher->context, tally->profile->location, frame, time);
}

ALWAYS_INLINE void count_step(struct tally *tally, const struct frame *frame)
{
    uint64_t time = frame->open ? frame->start : frame->end;
    if (unlikely(time > tally->next_probe))
        probe(tally, frame, time);
    if (unlikely(tally->gains) && !frame->recursive)
        count_gains(tally, frame);
    if (frame->open)
        return;
    struct profile_row *row = row_of(tally, frame->region);
    uint64_t duration = frame_duration(frame);
    row->calls++;
    row->total += frame->recursive ? 0 : duration;
    row->self += frame_self_time(frame);
    row->shortest = MIN(row->shortest, duration);
    row->longest = MAX(row->longest, duration);
}

static size_t column_of(struct tally *tally, uint64_t member)
{
    if (!tally->column_of[member]) {
        arrput(tally->profile->members, member);
        arrput(tally->gains, 0);
        tally->column_of[member] = (uint32_t)arrlen(tally->gains);
    }
    return tally->column_of[member] - 1;
}

static void count_samples(struct tally *tally, const struct event *event)
{
    struct sample *previous = sample_history_of(&tally->history, event);
    const struct call_stack *stack = &tally->stack;
    struct profile_row *innermost =
        stack->depth ? row_of(tally, stack->frames[stack->depth - 1].region) : NULL;
    for (size_t i = 0; i < event->item_count; i++) {
        struct sample sample = sample_at(&tally->trace->definitions, event, i);
        double gain = sample_advance(&previous[i], sample);
        if (isnan(gain))
            continue;
        size_t column = column_of(tally, sample.member->id);
        tally->gains[column] += gain;
        if (innermost)
            counters_of(tally, innermost)[column].self += gain;
    }
}

static void count_steps(struct tally *tally)
{
    for (const struct frame *frame; (frame = call_stack_step(&tally->stack));)
        count_step(tally, frame);
}

/* Takes the plain, well-nested calls that come next. */
static void count_run(struct tally *tally, struct stream *stream)
{
    struct call_stack stack = tally->stack;
    struct call_run run = call_run_begin(stream), taken = run;
    for (struct call call; call_run_next(&run, &call); taken = run) {
        call.time = (uint64_t)clock_nanoseconds(&tally->clock, call.time);
        const struct frame *frame = call_stack_take(&stack, call, run.number);
        if (unlikely(!frame))
            break;
        count_step(tally, frame);
    }
    call_run_end(stream, &taken);
    tally->stack.depth = stack.depth;
    tally->stack.time = stack.time;
}

static struct weave_error *count_events(struct tally *tally, struct stream *stream)
{
    uint64_t chunk = 0;
    for (struct event event; count_run(tally, stream), stream_next(stream, &event);) {
        event.time = (uint64_t)clock_nanoseconds(&tally->clock, event.time);
        TRY(error_wrap(call_stack_feed(&tally->stack, &event, stream->reader.number), "%s",
                       stream->reader.file.path));
        count_steps(tally);
        if (event.kind == EVENT_METRIC && tally->with_counters)
            count_samples(tally, &event);
        if (tally->watcher)
            tally->watcher->on_event(tally->watcher->context, stream->location, &event);
        if (unlikely(chunk != stream->reader.next_chunk))
            TRY(check_cancelled(tally->work->options));
        chunk = stream->reader.next_chunk;
    }
    call_stack_finish(&tally->stack);
    count_steps(tally);
    return stream_error(stream);
}

static int by_region(const void *a, const void *b)
{
    return COMPARE(((const struct profile_row *)a)->region,
                   ((const struct profile_row *)b)->region);
}

static struct weave_error *profile_location(struct tally *tally, struct location_profile *profile)
{
    scoped_stream struct stream stream = {0};
    TRY(stream_open(&stream, tally->trace, profile->location));
    tally->profile = profile;
    tally->next_probe = tally->watcher ? 0 : UINT64_MAX;
    TRY(count_events(tally, &stream));
    for_each (row, profile->rows) {
        counters_of(tally, row);
        tally->row_of[row->region + 1] = 0;
    }
    for_each (member, profile->members)
        tally->column_of[*member] = 0;
    sample_history_free(&tally->history);
    arrfree(tally->gains);
    array_sort(profile->rows, by_region);
    return NULL;
}

struct batch {
    const struct profiler *profiler;
    size_t *job_ends; /* An stb_ds array of positions in the profiler's batch. */
};

static struct weave_error *run_job(struct work *work, size_t job)
{
    const struct batch *batch = work->context;
    const struct trace *trace = batch->profiler->trace;
    const struct definitions *set = &trace->definitions;
    scoped(tally_free) struct tally tally = {
        trace,
        work,
        batch->profiler->with_counters,
        nanosecond_clock(&trace->timeline),
        call_stack_new(set),
        allocate_array(uint32_t, definitions_count(set, SPACE_REGION) + 1),
        allocate_array(uint32_t, definitions_count(set, SPACE_METRIC_MEMBER)),
        batch->profiler->watcher,
    };
    for (size_t i = job ? batch->job_ends[job - 1] : 0; i < batch->job_ends[job]; i++)
        TRY(profile_location(&tally, &batch->profiler->batch[i]));
    return NULL;
}

void location_profile_free(struct location_profile *profile)
{
    for_each (row, profile->rows)
        arrfree(row->counters);
    arrfree(profile->rows);
    arrfree(profile->members);
}

static void free_batch(struct profiler *profiler)
{
    for_each (profile, profiler->batch)
        location_profile_free(profile);
    arrfree(profiler->batch);
    profiler->position = 0;
}

static struct weave_error *compute_batch(struct profiler *profiler)
{
    struct weave_options options = *profiler->options;
    options.on_progress = NULL;
    scoped_array size_t *job_ends = NULL;
    size_t jobs = (size_t)JOBS_PER_THREAD * thread_count(&options);
    while (profiler->next < profiler->end && arrlenu(job_ends) < jobs) {
        for (uint64_t events = 0; profiler->next < profiler->end && events < EVENTS_PER_JOB;) {
            events += profiler->trace->files[profiler->next].events;
            arrput(profiler->batch, (struct location_profile){profiler->next++});
        }
        arrput(job_ends, arrlenu(profiler->batch));
    }
    struct work work = {&options, .context = &(struct batch){profiler, job_ends}, .run = run_job};
    return work_run(&work, arrlenu(job_ends));
}

struct location_profile *profiler_next(struct profiler *profiler)
{
    if (!profiler->error && profiler->position == arrlenu(profiler->batch)) {
        free_batch(profiler);
        profiler->error = compute_batch(profiler);
    }
    return !profiler->error && profiler->batch ? &profiler->batch[profiler->position++] : NULL;
}

void profiler_free(struct profiler *profiler)
{
    free_batch(profiler);
    weave_error_free(steal(profiler->error));
}
