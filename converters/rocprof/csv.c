/* rocprof's CSV files, also as spreadsheets save them. */
#include <csv.h>

#include "reading/blocks.h"
#include "rocprof/run.h"

/* The header may follow so many rows of titles. */
enum { MAX_TITLE_ROWS = 20, MAX_ROW_SIZE = 16 << 20 };

struct csv {
    struct csv_parser parser;
    struct run *run; /* NULL if only the header is wanted. */
    struct table table;
    char *header, *texts; /* The cells of the header, and of the row at hand, end to end. */
    struct chars *cells;
    uint64_t line, titles;
    int last_ending;
    struct weave_error *error;
};

static void csv_begin(struct csv *csv, char delimiter)
{
    csv_init(&csv->parser, CSV_REPALL_NL);
    csv_set_delim(&csv->parser, (unsigned char)delimiter);
    csv_set_blk_size(&csv->parser, BLOCK_SIZE);
    arrsetcap(csv->texts, BLOCK_SIZE);
    csv->line = 1;
}

static void csv_release(struct csv *csv)
{
    csv_free(&csv->parser);
    table_free(&csv->table);
    arrfree(csv->header);
    arrfree(csv->texts);
    arrfree(csv->cells);
}

/* Without the spaces that editors put around a cell, and the ".0" that pandas puts after an id. */
static struct chars cleaned(struct chars text)
{
    static const char no_break_space[] = "\xc2\xa0";
    text = chars_after(text, chars_start_with(text, no_break_space) ? strlen(no_break_space) : 0);
    chars_drop_suffix(&text, no_break_space);
    text = chars_trimmed(text);
    struct chars whole = text;
    struct decimal number;
    return chars_drop_suffix(&whole, ".0") && parse_decimal(whole, '.', &number) ? whole : text;
}

static void on_cell(void *text, size_t size, void *context)
{
    struct csv *csv = context;
    struct chars cell = cleaned((struct chars){text, size});
    chars_append(&csv->texts, cell);
    arrput(csv->cells, ((struct chars){NULL, cell.size}));
}

static void take_header(struct csv *csv)
{
    if (csv->titles++ > MAX_TITLE_ROWS)
        return;
    table_free(&csv->table);
    csv->table = table_from_header(csv->cells, arrlenu(csv->cells), NULL);
    array_clear(csv->header);
    chars_append(&csv->header, chars_in(csv->texts));
}

static struct weave_error *take_row(struct csv *csv)
{
    size_t count = arrlenu(csv->cells), width = csv->table.width;
    while (count > width && csv->cells[count - 1].size == 0)
        count--;
    /* Files that were put together with cat repeat the header. */
    if (chars_equal(chars_in(csv->texts), chars_in(csv->header)))
        return NULL;
    if (count != width)
        return error_new(WEAVE_INVALID, "%zu cell%s in a row, and %zu in the header", count,
                         plural(count), width);
    /* Where a semicolon separates the cells, a comma may be the decimal mark. */
    char point = csv_get_delim(&csv->parser) == ';' ? ',' : '.';
    return run_add_row(csv->run, (struct row){&csv->table, csv->cells, point});
}

static void on_row(int ending, void *context)
{
    struct csv *csv = context;
    const char *at = csv->texts;
    for_each (each, csv->cells) {
        each->at = at;
        at += each->size;
    }
    if (arrlen(csv->texts) && !csv->table.kind)
        take_header(csv);
    else if (arrlen(csv->texts) && csv->run && !csv->error)
        csv->error = error_wrap(take_row(csv), "%s:%" PRIu64, arrlast(csv->run->paths), csv->line);
    csv->line += !(ending == '\n' && csv->last_ending == '\r' && arrlen(csv->cells) == 0);
    csv->last_ending = ending;
    array_clear(csv->texts);
    array_clear(csv->cells);
}

struct table csv_table(struct chars head, char *delimiter)
{
    enum { STEP = 1024, BINARY_PROBE = 64 };
    if (head.size == 0 || memchr(head.at, '\0', MIN(head.size, BINARY_PROBE)))
        return (struct table){0};
    for (const char *each = ",;\t|"; *each; each++) {
        scoped(csv_release) struct csv csv = {0};
        csv_begin(&csv, *delimiter = *each);
        size_t at = 0;
        for (; at < head.size && !csv.table.kind && csv.titles <= MAX_TITLE_ROWS; at += STEP)
            csv_parse(&csv.parser, head.at + at, MIN(STEP, head.size - at), on_cell, on_row, &csv);
        csv_fini(&csv.parser, on_cell, on_row, &csv);
        struct table table = csv.table;
        if (table.kind) {
            csv.table = (struct table){0};
            return table;
        }
    }
    return (struct table){0};
}

static struct weave_error *parse_block(struct csv *csv, const struct blocks *blocks)
{
    struct chars block = blocks->block;
    size_t parsed = csv_parse(&csv->parser, block.at, block.size, on_cell, on_row, csv);
    TRY(steal(csv->error));
    size_t held = arrlenu(csv->texts) + arrlenu(csv->cells) + csv_get_buffer_size(&csv->parser);
    if (parsed < block.size || held > MAX_ROW_SIZE)
        return error_new(WEAVE_LIMIT, "%s:%" PRIu64 ": a row exceeds 16 MiB; is a quote left open?",
                         blocks->path, csv->line);
    return builder_status(&csv->run->builder);
}

struct weave_error *read_csv(struct run *run, const char *path)
{
    scoped_blocks struct blocks blocks = {0};
    TRY(blocks_open(&blocks, path));
    char delimiter = ',';
    scoped_table struct table table = csv_table(blocks.block, &delimiter);
    if (table.kind < TABLE_AGENTS)
        return error_new(
            WEAVE_INVALID,
            "%s: the header has some of rocprof's columns, but lacks one that is needed: "
            "the timestamps, or what says which function or kernel ran",
            path);
    scoped(csv_release) struct csv csv = {.run = run};
    csv_begin(&csv, delimiter);
    while (blocks.block.size) {
        TRY(parse_block(&csv, &blocks));
        TRY(blocks_next(&blocks));
    }
    csv_fini(&csv.parser, on_cell, on_row, &csv);
    return csv.error;
}
