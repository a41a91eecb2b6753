/* Turns an event's local ids, ranks and second timestamps into those of the trace. These are the
 * inner steps of stream_translate, inline so that a known kind compiles to straight code. */
#pragma once

#include "store/stream.h"

/* In a GLOBAL_MEMBERS group a rank counts among all locations of the paradigm, of all inputs. */
void rebase_ranks(struct stream *stream, struct event *event);

ALWAYS_INLINE void translate_fields(struct stream *stream, const struct field *fields,
                                    unsigned count, uint64_t *values)
{
    UNROLLED
    for (unsigned i = 0; i < count; i++) {
        if (fields[i].role == ROLE_REFERENCE)
            values[i] = stream_id(stream, fields[i].space, values[i]);
        else if (fields[i].encoding == ENCODING_TICKS)
            values[i] = clock_apply_any(&stream->clock, values[i]);
    }
}

ALWAYS_INLINE bool has_rank(const struct record_type *type)
{
    bool found = false;
    UNROLLED
    for (unsigned i = 0; i < type->field_count; i++)
        found |= type->fields[i].role == ROLE_RANK;
    return found;
}

ALWAYS_INLINE void translate_record(struct stream *stream, enum event_kind kind,
                                    struct event *event)
{
    const struct record_type *type = &event_types[kind];
    stream->kinds[kind] = true;
    translate_fields(stream, type->fields, type->field_count, event->values);
    for (size_t i = 0, width = type->item_field_count; width && i < event->item_count; i++)
        translate_fields(stream, type->item_fields, type->item_field_count,
                         event->items + i * width);
    if (has_rank(type) && unlikely(stream->source->rank_bases))
        rebase_ranks(stream, event);
}

/* libotf2 rejects a list that has an id twice, so only one attribute can be UNDEFINED. */
ALWAYS_INLINE void translate_attributes(struct stream *stream, struct event *event)
{
    struct attribute *kept = event->attributes, *end = kept + event->attribute_count;
    bool undefined = false;
    for (const struct attribute *attribute = kept; attribute < end; attribute++) {
        uint64_t id = stream_id(stream, SPACE_ATTRIBUTE, attribute->id);
        if (unlikely(id == UNDEFINED)) {
            if (undefined)
                continue;
            undefined = true;
        }
        enum list space = value_types[attribute->type].space;
        uint64_t value = space ? stream_id(stream, space, attribute->value) : attribute->value;
        *kept++ = (struct attribute){id, value, attribute->type};
    }
    event->attribute_count = (uint32_t)(kept - event->attributes);
}
