/* The tables id_map and rank_base: how each input's ids and ranks become the trace's. */
#include "store/tables.h"

struct weave_error *write_map_tables(const struct store *store, const struct trace *trace)
{
    TRY(store_execute(store, "DELETE FROM id_map; DELETE FROM rank_base"));
    scoped_statement struct statement ids =
        statement_new(store, "INSERT INTO id_map VALUES (?, ?, ?, ?, ?)");
    scoped_statement struct statement ranks =
        statement_new(store, "INSERT INTO rank_base VALUES (?, ?, ?)");
    for_each (input, trace->inputs) {
        uint64_t row = (uint64_t)(input - trace->inputs);
        for_each_space (space)
            for_each (run, input->maps[space])
                statement_run(&ids, "itiii", row, id_spaces[space].name, run->source, run->target,
                              run->count);
        for_each (run, input->rank_bases)
            for (uint64_t i = 0; i < run->count; i++)
                statement_run(&ranks, "iii", row, run->source + i, run->target + i);
    }
    return error_first(statement_error(&ids), statement_error(&ranks));
}

static enum list space_named(const char *name)
{
    for_each_space (space)
        if (text_equal(id_spaces[space].name, name))
            return space;
    return SPACE_NONE;
}

/* Adds a run that must follow the map's last, and whose targets are below `limit`. */
static bool append_run(struct id_run **map, struct id_run run, uint64_t limit)
{
    bool follows = !arrlen(*map) || (run.source > arrlast(*map).source &&
                                     run.source - arrlast(*map).source >= arrlast(*map).count);
    arrput(*map, run);
    return follows && run.target < limit && run.count <= limit - run.target;
}

struct weave_error *read_map_tables(const struct store *store, struct trace *trace)
{
    scoped_statement struct statement ids =
        statement_new(store, "SELECT rowid, input, space, source_id, id, count FROM id_map");
    while (statement_step(&ids)) {
        uint64_t input = column_integer(&ids, 1);
        enum list space = space_named(column_text(&ids, 2));
        struct id_run run = {column_integer(&ids, 3), column_integer(&ids, 4),
                             column_integer(&ids, 5)};
        if (input >= arrlenu(trace->inputs) || !space ||
            !append_run(&trace->inputs[input].maps[space], run,
                        definitions_count(&trace->definitions, space)))
            return bad_row(store, "id_map", column_integer(&ids, 0),
                           "it is out of order, or maps to a %s that does not exist",
                           column_text(&ids, 2));
    }
    TRY(statement_error(&ids));

    scoped_statement struct statement ranks =
        statement_new(store, "SELECT rowid, input, \"group\", base FROM rank_base");
    while (statement_step(&ranks)) {
        uint64_t input = column_integer(&ranks, 1);
        struct id_run run = {column_integer(&ranks, 2), column_integer(&ranks, 3), 1};
        if (input >= arrlenu(trace->inputs) ||
            !append_run(&trace->inputs[input].rank_bases, run, UINT32_MAX))
            return bad_row(store, "rank_base", column_integer(&ranks, 0), "it is out of range");
    }
    return statement_error(&ranks);
}
