#include "chrome/parser.h"

#include <stdio.h>
#include <yajl/yajl_parse.h>

#include "reading/blocks.h"

enum { MAX_NESTING = 256, MAX_METADATA_NESTING = 3, MAX_EVENT_SIZE = 64 << 20 };

/* What the parser is in. */
enum place {
    IN_NOTHING,
    IN_TRACE,
    IN_METADATA,
    IN_EVENTS,
    IN_EVENT,
    IN_ID,
    IN_ARGUMENTS,
    IN_ARRAY, /* Anywhere within an argument that is an array. */
    IN_IGNORED,
};

/* The keys of an event that hold no text. */
enum { KEY_ARGS = MEMBER_COUNT, KEY_ID2, KEY_OTHER };

/* A part of `texts`, which moves as it grows. */
struct piece {
    uint32_t offset, size;
};

struct piece_pair {
    struct piece name, text;
    enum json_type type;
};

struct parser {
    const struct chrome_reader *reader;
    struct level {
        enum place place;
        size_t prefix; /* How much of `name` its members share. */
    } levels[MAX_NESTING + 1], *level;
    bool saw_events;
    struct weave_error *error;

    unsigned key;
    char *name; /* Of the argument or the metadata at hand. */
    char *texts;
    struct piece members[MEMBER_COUNT];
    struct piece_pair *arguments;
    struct chrome_event event;
    uint64_t quiet_bytes; /* About how many have passed since the last event or metadata. */
    yajl_handle yajl;
};

static struct piece keep(struct parser *parser, struct chars text)
{
    struct piece piece = {(uint32_t)arrlenu(parser->texts), (uint32_t)text.size};
    chars_append(&parser->texts, text);
    return piece;
}

static struct chars kept(const struct parser *parser, struct piece piece)
{
    return (struct chars){parser->texts + piece.offset, piece.size};
}

static void add_argument(struct parser *parser, struct chars text, enum json_type type)
{
    struct piece_pair *argument = arraddnptr(parser->arguments, 1);
    argument->name = keep(parser, chars_in(parser->name));
    argument->text = keep(parser, text);
    argument->type = type;
}

/* Continues the text of an array. */
static void spell(struct parser *parser, struct chars text, bool quoted)
{
    char last = arrlast(parser->texts);
    if (last != '[' && last != '{' && last != ':')
        arrput(parser->texts, ',');
    if (!quoted) {
        chars_append(&parser->texts, text);
        return;
    }
    arrput(parser->texts, '"');
    for (size_t i = 0; i < text.size; i++) {
        char character = text.at[i], escape[8];
        if ((unsigned char)character < ' ') {
            snprintf(escape, sizeof escape, "\\u%04x", character);
            chars_append(&parser->texts, chars_of(escape));
            continue;
        }
        if (character == '"' || character == '\\')
            arrput(parser->texts, '\\');
        arrput(parser->texts, character);
    }
    arrput(parser->texts, '"');
}

static int fail(struct parser *parser, enum weave_code code, const char *cause)
{
    parser->error = error_new(code, "%s", cause);
    return false;
}

ALWAYS_INLINE int on_scalar(struct parser *parser, struct chars text, enum json_type type,
                            bool quoted)
{
    switch (parser->level->place) {
    case IN_EVENT:
    case IN_ID:
        if (parser->key < MEMBER_COUNT)
            parser->members[parser->key] = keep(parser, text);
        break;
    case IN_ARGUMENTS:
        add_argument(parser, text, type);
        break;
    case IN_ARRAY:
        spell(parser, text, quoted);
        break;
    case IN_TRACE:
    case IN_METADATA:
        parser->reader->on_metadata(parser->reader->context,
                                    (struct argument){chars_in(parser->name), text, type});
        break;
    case IN_EVENTS:
        return fail(parser, WEAVE_INVALID, "an event is not a JSON object");
    default:
        break;
    }
    return true;
}

static int on_null(void *context)
{
    struct parser *parser = context;
    return parser->level->place == IN_EVENT || on_scalar(parser, CHARS("null"), JSON_TEXT, false);
}

static int on_boolean(void *parser, int value)
{
    return on_scalar(parser, chars_of(value ? "true" : "false"), JSON_BOOLEAN, false);
}

static int on_number(void *parser, const char *text, size_t size)
{
    return on_scalar(parser, (struct chars){text, size}, JSON_NUMBER, false);
}

static int on_string(void *parser, const unsigned char *text, size_t size)
{
    return on_scalar(parser, (struct chars){(const char *)text, size}, JSON_TEXT, true);
}

static unsigned event_key(struct chars key)
{
    static const char *const keys[] = {[MEMBER_PH] = "ph",           [MEMBER_NAME] = "name",
                                       [MEMBER_CAT] = "cat",         [MEMBER_PID] = "pid",
                                       [MEMBER_TID] = "tid",         [MEMBER_TS] = "ts",
                                       [MEMBER_DUR] = "dur",         [MEMBER_ID] = "id",
                                       [MEMBER_LOCAL_ID] = "local",  [MEMBER_GLOBAL_ID] = "global",
                                       [MEMBER_SCOPE] = "scope",     [MEMBER_BIND_ID] = "bind_id",
                                       [MEMBER_FLOW_IN] = "flow_in", [MEMBER_FLOW_OUT] = "flow_out",
                                       [MEMBER_TTS] = "tts",         [MEMBER_TDUR] = "tdur",
                                       [KEY_ARGS] = "args",          [KEY_ID2] = "id2"};
#pragma GCC unroll 32
    for (unsigned i = 0; i < COUNT_OF(keys); i++)
        if (chars_are(key, keys[i]))
            return i;
    return KEY_OTHER;
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    struct parser *parser = context;
    struct chars key = {(const char *)text, size};
    enum place place = parser->level->place;
    if (place == IN_EVENT || place == IN_ID) {
        parser->key = event_key(key);
    } else if (place == IN_ARRAY) {
        spell(parser, key, true);
        arrput(parser->texts, ':');
    } else if (place != IN_IGNORED) {
        /* Each name repeats those of the objects around it, so a small file could make many. */
        if (arrlenu(parser->texts) > 2 * MAX_EVENT_SIZE)
            return fail(parser, WEAVE_LIMIT, "an event's arguments exceed the limit of 128 MiB");
        arrsetlen(parser->name, parser->level->prefix);
        if (parser->level->prefix)
            arrput(parser->name, '.');
        chars_append(&parser->name, key);
    }
    return true;
}

static enum place place_within(const struct parser *parser, bool array)
{
    switch (parser->level->place) {
    case IN_NOTHING:
        return array ? IN_EVENTS : IN_TRACE;
    case IN_TRACE:
        return array && chars_are(chars_in(parser->name), "traceEvents") ? IN_EVENTS : IN_METADATA;
    case IN_METADATA:
        return parser->level - parser->levels < MAX_METADATA_NESTING ? IN_METADATA : IN_IGNORED;
    case IN_EVENTS:
        return IN_EVENT;
    case IN_EVENT:
        return parser->key == KEY_ARGS  ? array ? IN_ARRAY : IN_ARGUMENTS
               : parser->key == KEY_ID2 ? IN_ID
                                        : IN_IGNORED;
    case IN_ARGUMENTS:
        return array ? IN_ARRAY : IN_ARGUMENTS;
    case IN_ARRAY:
        return IN_ARRAY;
    default:
        return IN_IGNORED;
    }
}

ALWAYS_INLINE int on_open(struct parser *parser, bool array)
{
    if (parser->level == &parser->levels[MAX_NESTING])
        return fail(parser, WEAVE_LIMIT, "JSON is nested more than 256 deep");
    enum place outer = parser->level->place, place = place_within(parser, array);
    if (place == IN_EVENT && array)
        return fail(parser, WEAVE_INVALID, "an event is not a JSON object");
    if (outer == IN_EVENT) {
        array_clear(parser->name);
        chars_append(&parser->name, array ? CHARS("args") : CHARS(""));
    }
    if (outer == IN_ARRAY)
        spell(parser, array ? CHARS("[") : CHARS("{"), false);
    else if (place == IN_ARRAY)
        add_argument(parser, CHARS("["), JSON_TEXT);
    parser->saw_events |= place == IN_EVENTS;
    *++parser->level = (struct level){place, arrlenu(parser->name)};
    return true;
}

static int end_event(struct parser *parser)
{
    struct chrome_event *event = &parser->event;
    for (size_t i = 0; i < MEMBER_COUNT; i++)
        event->members[i] = kept(parser, parser->members[i]);
    array_clear(event->arguments);
    for_each (pair, parser->arguments)
        arrput(event->arguments,
               ((struct argument){kept(parser, pair->name), kept(parser, pair->text), pair->type}));
    parser->error = parser->reader->on_event(parser->reader->context, event);
    memset(parser->members, 0, sizeof parser->members);
    array_clear(parser->arguments);
    array_clear(parser->texts);
    parser->quiet_bytes = 0;
    return !parser->error;
}

ALWAYS_INLINE int on_close(struct parser *parser, char bracket)
{
    enum place place = parser->level--->place;
    if (place == IN_ARRAY) {
        arrput(parser->texts, bracket);
        struct piece *text = &arrlast(parser->arguments).text;
        text->size = (uint32_t)arrlenu(parser->texts) - text->offset;
    } else if (place == IN_METADATA) {
        arrsetlen(parser->name, parser->level[1].prefix);
    }
    return place != IN_EVENT || end_event(parser);
}

static int on_object(void *parser)
{
    return on_open(parser, false);
}

static int on_array(void *parser)
{
    return on_open(parser, true);
}

static int on_object_end(void *parser)
{
    return on_close(parser, '}');
}

static int on_array_end(void *parser)
{
    return on_close(parser, ']');
}

static void parser_free(struct parser *parser)
{
    arrfree(parser->name);
    arrfree(parser->texts);
    arrfree(parser->arguments);
    arrfree(parser->event.arguments);
    yajl_free(parser->yajl);
}

static struct weave_error *syntax_error(struct parser *parser)
{
    unsigned char *message = yajl_get_error(parser->yajl, false, NULL, 0);
    struct chars cause = chars_trimmed(chars_of((char *)message));
    struct weave_error *error = error_new(WEAVE_INVALID, "malformed JSON: %.*s", SHOWN(cause));
    yajl_free_error(parser->yajl, message);
    return error;
}

/* The format lets a file that is one array stop after any event, with or without a comma. */
static bool may_end(const struct parser *parser)
{
    return parser->level == parser->levels ||
           (parser->level == parser->levels + 1 && parser->level->place == IN_EVENTS);
}

/* Tracers that put a comma after each event close the array all the same, and Chrome lets them. */
static bool only_closes_array(const struct parser *parser, struct blocks *blocks, size_t consumed)
{
    struct chars rest = chars_trimmed(chars_after(blocks->block, consumed - (consumed > 0)));
    return parser->level->place == IN_EVENTS && may_end(parser) && chars_are(rest, "]");
}

static struct weave_error *parse_block(struct parser *parser, struct blocks *blocks)
{
    struct chars block = blocks->block;
    yajl_status status = yajl_parse(parser->yajl, (const unsigned char *)block.at, block.size);
    size_t consumed = MIN(yajl_get_bytes_consumed(parser->yajl), block.size);
    parser->quiet_bytes += parser->level->place >= IN_EVENT && parser->saw_events ? block.size : 0;
    struct weave_error *error = parser->error;
    if (status == yajl_status_error && !only_closes_array(parser, blocks, consumed))
        error = syntax_error(parser);
    else if (!error && arrlen(parser->texts) && parser->quiet_bytes > MAX_EVENT_SIZE)
        error = error_new(WEAVE_LIMIT, "an event exceeds the limit of 64 MiB");
    return error_wrap(error, "%s: byte %" PRIu64, blocks->path, blocks->offset + consumed);
}

struct weave_error *chrome_parse(const char *path, const struct chrome_reader *reader)
{
    static const yajl_callbacks callbacks = {on_null,       on_boolean, NULL,        NULL,
                                             on_number,     on_string,  on_object,   on_key,
                                             on_object_end, on_array,   on_array_end};
    scoped(parser_free) struct parser parser = {reader};
    parser.level = parser.levels;
    arrsetcap(parser.texts, BLOCK_SIZE);
    parser.yajl = yajl_alloc(&callbacks, NULL, &parser);
    yajl_config(parser.yajl, yajl_dont_validate_strings, 1);

    scoped_blocks struct blocks blocks = {0};
    TRY(blocks_open(&blocks, path));
    while (blocks.block.size) {
        TRY(parse_block(&parser, &blocks));
        TRY(error_wrap(builder_status(reader->builder), "%s", path));
        TRY(blocks_next(&blocks));
    }
    if (!may_end(&parser))
        return error_new(WEAVE_INVALID, "%s: byte %" PRIu64 ": the JSON is cut short", path,
                         blocks.offset);
    return parser.saw_events ? NULL : error_new(WEAVE_INVALID, "%s: no array 'traceEvents'", path);
}

bool is_chrome_trace(const char *path, struct chars head)
{
    static const char events_key[] = "\"traceEvents\"";
    head = chars_trimmed(head);
    if (chars_start_with(head, "["))
        return chars_start_with(chars_trimmed(chars_after(head, 1)), "{") &&
               chars_contain(head, "\"ph\"");
    /* Megabytes of metadata may come first. */
    return chars_start_with(head, "{") && file_contains(path, events_key);
}

struct weave_error *chrome_time(const struct chrome_event *event, enum member member, int64_t *time)
{
    struct chars text = event->members[member];
    if (likely(parse_scaled(text, 3, time)))
        return NULL;
    return error_new(
        WEAVE_INVALID, "event '%.*s': its \"%s\" is '%.*s', not microseconds within 146 years",
        SHOWN(event->members[MEMBER_NAME]), member == MEMBER_TS ? "ts" : "dur", SHOWN(text));
}
