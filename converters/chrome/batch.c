#include "chrome/batch.h"

#include <stdio.h>

void batch_spell(struct batch *batch, struct chars text, bool quoted)
{
    char last = arrlast(batch->texts);
    if (last != '[' && last != '{' && last != ':')
        arrput(batch->texts, ',');
    if (!quoted) {
        chars_append(&batch->texts, text);
        return;
    }
    arrput(batch->texts, '"');
    for (size_t i = 0; i < text.size; i++) {
        char character = text.at[i], escape[8];
        if ((unsigned char)character < ' ') {
            snprintf(escape, sizeof escape, "\\u%04x", character);
            chars_append(&batch->texts, chars_of(escape));
            continue;
        }
        if (character == '"' || character == '\\')
            arrput(batch->texts, '\\');
        arrput(batch->texts, character);
    }
    arrput(batch->texts, '"');
}

#define MOVE_ARRAY(to, from)                                                                       \
    do {                                                                                           \
        array_clear(to);                                                                           \
        if (arrlen(from))                                                                          \
            memcpy(arraddnptr(to, arrlenu(from)), from, arrlenu(from) * sizeof *(from));           \
        array_clear(from);                                                                         \
    } while (0)

/* Copying is faster than swapping: the parser's small writes would wait for the other core's cache.
 */
void batch_move(struct batch *to, struct batch *from)
{
    MOVE_ARRAY(to->texts, from->texts);
    MOVE_ARRAY(to->arguments, from->arguments);
    MOVE_ARRAY(to->events, from->events);
}

static struct chars kept(const struct batch *batch, struct piece piece)
{
    return (struct chars){piece.size ? batch->texts + piece.offset : "", piece.size};
}

static struct weave_error *deliver(const struct batch *batch, const struct parsed_event *parsed,
                                   struct argument *arguments)
{
    const struct chrome_reader *reader = batch->reader;
    if (parsed->metadata) {
        for_each (argument, arguments)
            reader->on_metadata(reader->context, *argument);
        return NULL;
    }
    struct chrome_event event;
    event.arguments = arguments;
    for (size_t i = 0; i < MEMBER_COUNT; i++)
        event.members[i] = kept(batch, parsed->members[i]);
    return reader->on_event(reader->context, &event);
}

struct weave_error *batch_deliver(void *context)
{
    struct batch *batch = context;
    scoped_array struct argument *arguments = NULL;
    size_t next = 0;
    for_each (event, batch->events) {
        array_clear(arguments);
        for (; next < event->argument_end; next++) {
            struct parsed_argument each = batch->arguments[next];
            arrput(arguments,
                   ((struct argument){kept(batch, each.name), kept(batch, each.text), each.type}));
        }
        struct weave_error *error = deliver(batch, event, arguments);
        if (error)
            return error_wrap(error, "byte %" PRIu64, event->offset);
    }
    return builder_status(batch->reader->builder);
}

void batch_free(struct batch *batch)
{
    arrfree(batch->texts);
    arrfree(batch->arguments);
    arrfree(batch->events);
}
