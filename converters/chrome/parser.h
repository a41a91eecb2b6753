/* Streams the events of a file in Chrome's Trace Event Format. */
#pragma once

#include "builder/builder.h"

/* An event's members, by their keys. Numbers and strings alike are held as text. */
enum member {
    MEMBER_PH,
    MEMBER_NAME,
    MEMBER_CAT,
    MEMBER_PID,
    MEMBER_TID,
    MEMBER_TS,
    MEMBER_DUR,
    MEMBER_ID,
    MEMBER_LOCAL_ID,
    MEMBER_GLOBAL_ID,
    MEMBER_SCOPE,
    MEMBER_BIND_ID,
    MEMBER_FLOW_IN,
    MEMBER_FLOW_OUT,
    MEMBER_TTS,
    MEMBER_TDUR,
    MEMBER_COUNT,
};

enum json_type { JSON_TEXT, JSON_NUMBER, JSON_BOOLEAN };

/* Nested objects are flattened, as in "data.url". An array or null is its JSON text. */
struct argument {
    struct chars name, text;
    enum json_type type;
};

/* Valid during the call that receives it. */
struct chrome_event {
    struct chars members[MEMBER_COUNT]; /* Empty if absent. */
    struct argument *arguments;         /* An stb_ds array. */
};

/* Its functions are called in the order of the file, one at a time, in any thread. */
struct chrome_reader {
    struct builder *builder;
    void *context;
    struct weave_error *(*on_event)(void *context, const struct chrome_event *event);
    /* For each scalar beside the events, up to three levels deep: "distributedInfo.rank". Elements
     * of arrays have the name of the array. */
    void (*on_metadata)(void *context, struct argument value);
};

/* Whether a file that begins with `head` is meant to be such a trace. */
bool is_chrome_trace(const char *path, struct chars head);

struct weave_error *chrome_parse(const char *path, const struct chrome_reader *reader);

/* Empty if the event has no such argument. */
ALWAYS_INLINE struct chars chrome_argument(const struct chrome_event *event, const char *name)
{
    for_each (argument, event->arguments)
        if (chars_are(argument->name, name))
            return argument->text;
    return CHARS("");
}

/* Reads MEMBER_TS or MEMBER_DUR, in nanoseconds. */
struct weave_error *chrome_time(const struct chrome_event *event, enum member member,
                                int64_t *time);
