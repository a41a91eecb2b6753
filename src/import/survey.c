#include "import/survey.h"

#include "base/work.h"
#include "otf2/event_reader.h"

struct survey {
    struct trace *trace;
    uint64_t *other_records; /* By location. */
};

static struct weave_error *survey_location(struct work *work, size_t location)
{
    struct survey *survey = work->context;
    struct event_file *file = &survey->trace->files[location];
    const struct input *input = &survey->trace->inputs[file->input];
    uint64_t declared = survey->trace->definitions.lists[SPACE_LOCATION][location].location.events;

    scoped_free char *path = trace_event_path(survey->trace, location);
    scoped_event_reader struct event_reader reader = {0};
    struct weave_error *error = event_reader_open(&reader, path, input->anchor.event_chunk_size);
    if (error && !path_exists(path)) {
        weave_error_free(error);
        return declared == 0
                   ? NULL
                   : error_new(WEAVE_DAMAGED, "%s: missing; it should hold %" PRIu64 " events",
                               path, declared);
    }
    TRY(error);
    struct event_extent extent;
    TRY(event_reader_measure(&reader, &extent));

    scoped_free char *local_path =
        archive_location_path(input->anchor_path, file->source_id, "def");
    scoped_local_definitions struct local_definitions local = {0};
    TRY(local_definitions_read(&local, local_path, input->anchor.definition_chunk_size));
    struct offset_curve offsets = offset_curve(local.offsets);
    survey->other_records[location] = local.other_records;
    file->events = extent.events;
    file->first_time = curve_apply(&offsets, extent.first_time);
    file->last_time = curve_apply(&offsets, extent.last_time);
    file->size = (uint64_t)reader.file.status.st_size;
    file->first_raw_time = extent.first_time;
    file->local_digest = local.digest;
    file->modified = modification_time(&reader.file.status);
    if (file->last_time < file->first_time)
        return error_new(WEAVE_INVALID, "%s: the clock offsets make times negative", local_path);
    return NULL;
}

static struct weave_error *survey_directory(struct work *work, size_t job)
{
    struct input *input = &((struct trace *)work->context)->inputs[job];
    scoped_free char *directory = archive_path(input->anchor_path, "");
    scoped_texts char **names = NULL;
    if (path_is_directory(directory))
        TRY(directory_list(directory, &names));
    for_each (name, names) {
        char *rest;
        uint64_t location = strtoull(*name, &rest, 10);
        if (!text_equal(rest, ".evt") ||
            id_map_get(input->maps[SPACE_LOCATION], location, UNDEFINED) != UNDEFINED)
            continue;
        findings_add(&input->findings, "stray_event_file", 1,
                     "%s belongs to no location, and is left out", *name);
    }
    return NULL;
}

static void account_location(struct input *input, const struct event_file *file,
                             struct definition *location, uint64_t other_records)
{
    findings_add(&input->findings, "event_count", location->location.events != file->events,
                 "location %" PRIu64 " declares %" PRIu64 " events and has %" PRIu64,
                 file->source_id, location->location.events, file->events);
    findings_add(&input->findings, "local_definition", other_records,
                 "location %" PRIu64 " has local definitions besides mapping tables and clock "
                 "offsets; no event can refer to them, and they are left out",
                 file->source_id);
    location->location.events = file->events;
    if (file->events == 0)
        return;
    struct input_clock *clock = &input->clock;
    clock->first = clock->events ? MIN(clock->first, file->first_time) : file->first_time;
    clock->last = clock->events ? MAX(clock->last, file->last_time) : file->last_time;
    clock->events += file->events;
}

struct weave_error *survey_events(struct trace *trace, const struct weave_options *options)
{
    scoped_free uint64_t *other_records = allocate_array(uint64_t, trace_location_count(trace));
    struct survey survey = {trace, other_records};
    struct work work = {options, "measuring", .context = &survey, .run = survey_location};
    TRY(work_run(&work, trace_location_count(trace)));
    struct work listing = {options, "listing", .context = trace, .run = survey_directory};
    TRY(work_run(&listing, arrlenu(trace->inputs)));

    for_each (input, trace->inputs)
        input->clock.first = input->clock.last = input->clock.declared_offset;
    for_each (location, trace->definitions.lists[SPACE_LOCATION]) {
        const struct event_file *file = &trace->files[location->id];
        account_location(&trace->inputs[file->input], file, location, other_records[location->id]);
    }
    for_each (input, trace->inputs) {
        const struct input_clock *clock = &input->clock;
        bool outside = clock->first < clock->declared_offset ||
                       clock->last - clock->declared_offset > clock->declared_length;
        findings_add(&input->findings, "trace_length", outside && clock->declared_resolution,
                     "the events span ticks %" PRIu64 " to %" PRIu64
                     ", beyond the declared %" PRIu64 " ticks from %" PRIu64,
                     clock->first, clock->last, clock->declared_length, clock->declared_offset);
    }
    return NULL;
}
