#include "otf2/event_encoder.h"

enum {
    /* Kept free at the end of a chunk, so that only arrays have to be measured against the limit:
     * a timestamp, two record heads with their counts, the scalar fields, put_raw's excess and the
     * end-of-file mark. */
    RESERVE = TIMESTAMP_SIZE + 2 * (MAX_RECORD_HEAD_SIZE + MAX_FIELD_SIZE) +
              MAX_EVENT_FIELDS * MAX_FIELD_SIZE + 8 + 2,
    MAX_ATTRIBUTE_SIZE = 5 + 1 + MAX_FIELD_SIZE,
    MAX_ITEM_SIZE = 1 + MAX_FIELD_SIZE,
};

void encoder_begin_chunk(struct event_encoder *encoder, uint8_t *chunk, size_t size, uint64_t time)
{
    uint8_t *at = put_chunk_header(chunk, encoder->number + 1, 0);
    encoder->chunk = chunk;
    encoder->at = put_raw(put_byte(at, WIRE_TIMESTAMP), time, 8);
    encoder->limit = chunk + size - RESERVE;
    encoder->time = time;
}

size_t encoder_end_chunk(struct event_encoder *encoder)
{
    put_raw(encoder->chunk + CHUNK_HEADER_SIZE - 8, encoder->number, 8);
    return (size_t)(encoder->at - encoder->chunk);
}

ALWAYS_INLINE uint8_t *encode_fields(uint8_t *at, const struct field *fields, unsigned count,
                                     const uint64_t *values)
{
    UNROLLED
    for (unsigned i = 0; i < count; i++)
        at = put_value(at, fields[i].encoding, values[i]);
    return at;
}

ALWAYS_INLINE uint8_t *encode_record(uint8_t *at, enum event_kind kind, const struct event *event)
{
    const struct record_type *type = &event_types[kind];
    if (type->bare)
        return encode_fields(put_byte(at, kind), type->fields, type->field_count, event->values);

    size_t width = type->item_field_count, count = width ? event->item_count : 0;
    size_t bound = (type->field_count + 1) * (size_t)MAX_FIELD_SIZE + count * MAX_ITEM_SIZE;
    uint8_t *body = put_record_head(at, kind, bound);
    at = encode_fields(body, type->fields, type->field_count, event->values);
    if (width)
        at = put_value(at, type->count_encoding, count);
    const uint64_t *items = event->items;
    for (size_t i = 0; i < count; i++)
        at = encode_fields(at, type->item_fields, type->item_field_count, items + i * width);
    return put_record_length(body, at, bound);
}

static uint8_t *encode_attributes(uint8_t *at, const struct attribute *attributes, size_t count)
{
    size_t bound = MAX_FIELD_SIZE + count * MAX_ATTRIBUTE_SIZE;
    uint8_t *body = put_record_head(at, WIRE_ATTRIBUTES, bound);
    at = put_value(body, ENCODING_U32, count);
    for (const struct attribute *attribute = attributes; count-- > 0; attribute++) {
        at = put_byte(put_value(at, ENCODING_U32, attribute->id), attribute->type);
        at = put_value(at, value_types[attribute->type].encoding, attribute->value);
    }
    return put_record_length(body, at, bound);
}

bool encode_event(struct event_encoder *encoder, const struct event *event)
{
    uint8_t *at = encoder->at;
    size_t arrays = (size_t)event->attribute_count * MAX_ATTRIBUTE_SIZE +
                    (size_t)event->item_count * MAX_ITEM_SIZE;
    if (unlikely(at >= encoder->limit || arrays > (size_t)(encoder->limit - at)))
        return false;
    if (event->time != encoder->time)
        at = put_raw(put_byte(at, WIRE_TIMESTAMP), event->time, 8);
    if (event->attribute_count)
        at = encode_attributes(at, event->attributes, event->attribute_count);
    switch (event->kind) {
#define ENCODE(KIND)                                                                               \
    case KIND:                                                                                     \
        at = encode_record(at, KIND, event);                                                       \
        break;
        FOR_EACH_EVENT_KIND(ENCODE)
    }
    encoder->at = at;
    encoder->time = event->time;
    encoder->number++;
    return true;
}
