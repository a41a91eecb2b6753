#include "export/events.h"

#include "base/work.h"
#include "export/transcode.h"
#include "otf2/event_writer.h"
#include "shape/stream.h"

struct event_export {
    const struct trace *trace;
    const struct shape *shape;
    const char *anchor_path;
    const struct anchor *anchor;
    struct exported_location *results;
    const struct event_file **order; /* Largest first, so that the threads end together. */
};

static bool fill_shaped_chunk(struct shaped_stream *stream, struct event_encoder *encoder,
                              struct event *event)
{
    for (struct call calls[256];;) {
        size_t room = encoder->at < encoder->limit ? (size_t)(encoder->limit - encoder->at) : 0;
        size_t count =
            shaped_stream_calls(stream, calls, MIN(COUNT_OF(calls), room / MAX_CALL_SIZE));
        struct event_encoder copy = *encoder;
        for (size_t i = 0; i < count; i++)
            encode_call(&copy, calls[i]);
        *encoder = copy;

        if (!shaped_stream_next(stream, event))
            return false;
        if (!encode_event(encoder, event))
            return true;
    }
}

static struct weave_error *copy_events(struct work *work, struct shaped_stream *shaped, bool plain,
                                       struct event_writer *writer, struct event_file *file)
{
    struct stream *stream = &shaped->input;
    uint64_t reported = stream->reader.number;
    for (struct event event; plain ? transcode_chunk(stream, &writer->encoder, &event)
                                   : fill_shaped_chunk(shaped, &writer->encoder, &event);) {
        if (writer->encoder.number == 0)
            file->first_time = file->first_raw_time = event.time;
        TRY(event_write_in_new_chunk(writer, &event));
        TRY(work_advance(work, stream->reader.number - reported));
        reported = stream->reader.number;
    }
    TRY(stream_error(stream));
    file->events = writer->encoder.number;
    file->last_time = writer->encoder.time;
    return work_advance(work, stream->reader.number - reported);
}

static struct weave_error *export_location(struct work *work, size_t job)
{
    const struct event_export *export = work->context;
    uint64_t location = (uint64_t)(export->order[job] - export->trace->files);
    struct exported_location *result = &export->results[location];
    struct event_file *file = &result->file;
    *file = (struct event_file){.input = export->order[job]->input, .source_id = location};

    scoped_shaped_stream struct shaped_stream shaped = {0};
    TRY(shaped_stream_open(&shaped, export->shape, location));
    struct stream *stream = &shaped.input;
    scoped_free char *path = archive_location_path(export->anchor_path, location, "evt");
    scoped_event_writer struct event_writer writer = {0};
    TRY(event_writer_open(&writer, path, export->anchor->event_chunk_size));
    TRY(copy_events(work, &shaped, shape_passes_through(export->shape, location), &writer, file));
    TRY(event_writer_finish(&writer));

    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno("cannot write %s", path);
    file->size = writer.size;
    file->modified = modification_time(&status);
    memcpy(result->kinds, stream->kinds, sizeof result->kinds);
    findings_free(&result->findings);
    result->findings = steal(stream->findings);
    findings_add(&result->findings, "unknown_fields", stream->reader.extended_records,
                 "%s has events with fields of an OTF2 version after 3.0, which are left out",
                 stream->reader.file.path);

    /* Some readers ignore local definitions and others fail without them, so they are empty. */
    scoped_free char *local_path = archive_location_path(export->anchor_path, location, "def");
    struct local_definitions none = {0};
    TRY(local_definitions_write(&none, local_path, OTF2_CHUNK_SIZE_MIN));
    file->local_digest = none.digest;
    return NULL;
}

static int largest_first(const void *left, const void *right)
{
    const struct event_file *a = *(const void *const *)left, *b = *(const void *const *)right;
    uint64_t a_chunks = a->size / DEFAULT_CHUNK_SIZE, b_chunks = b->size / DEFAULT_CHUNK_SIZE;
    return a_chunks != b_chunks ? COMPARE(b_chunks, a_chunks) : COMPARE(a, b);
}

static struct weave_error *write_locations(struct event_export *export,
                                           const struct weave_options *options)
{
    scoped_free char *directory = archive_path(export->anchor_path, "");
    path_remove(directory);
    TRY(directory_create(directory));
    struct work work = {options, "writing", trace_event_count(export->trace), export,
                        export_location};
    return work_run(&work, arrlenu(export->order));
}

struct weave_error *export_events(const struct trace *trace, const struct shape *shape,
                                  const char *anchor_path, struct anchor *anchor,
                                  const struct weave_options *options,
                                  struct exported_location *results)
{
    scoped_array const struct event_file **order = NULL;
    for_each (file, trace->files)
        arrput(order, file);
    array_sort(order, largest_first);
    struct event_export export = {trace, shape, anchor_path, anchor, results, order};

    anchor->event_chunk_size = DEFAULT_CHUNK_SIZE;
    struct weave_error *error = write_locations(&export, options);
    if (!error || weave_error_code(error) != WEAVE_LIMIT)
        return error;
    /* Readers hold a chunk per location, so only a trace with a huge event gets large ones. */
    weave_error_free(error);
    anchor->event_chunk_size = OTF2_CHUNK_SIZE_MAX;
    return write_locations(&export, options);
}
