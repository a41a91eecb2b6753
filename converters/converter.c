#include "converter.h"

#include "reading/blocks.h"

extern const struct converter chrome_converter, journal_converter, perf_converter,
    rocprof_converter;

/* The first to recognise a file has it: rocprof's JSON is Chrome's too. */
const struct converter *const converters[] = {
    &rocprof_converter, &chrome_converter, &perf_converter, &journal_converter, NULL,
};

const struct converter *converter_named(const char *format)
{
    const struct converter *const *each = converters;
    while (*each && !text_equal((*each)->format, format))
        each++;
    return *each;
}

const struct converter *converter_of_directory(const char *path)
{
    const struct converter *const *each = converters;
    while (*each && !((*each)->claims_directory && (*each)->claims_directory(path)))
        each++;
    return *each;
}

struct weave_error *recognise_file(struct trace_file *file, const char **no_trace)
{
    scoped_blocks struct blocks blocks = {0};
    TRY(blocks_open(&blocks, file->path));
    struct recognition recognition = {0};
    if (chars_start_with(blocks.block, "\xff\xfe") || chars_start_with(blocks.block, "\xfe\xff"))
        recognition.no_trace = "UTF-16 text; save it as UTF-8";
    for (const struct converter *const *each = converters;
         *each && !recognition.trace && !recognition.no_trace; each++) {
        if ((*each)->recognise)
            recognition = (*each)->recognise(file->path, blocks.block);
        file->converter = recognition.trace ? *each : NULL;
    }
    file->kind = recognition.kind;
    *no_trace = recognition.no_trace;
    return NULL;
}
