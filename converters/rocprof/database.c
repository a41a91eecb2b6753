/* rocprof v1's SQLite database, which has a table per domain, and rocprofv3's, rocpd. */
#include <sqlite3.h>

#include "rocprof/rocpd.h"
#include "rocprof/run.h"

static void database_close(sqlite3 **database)
{
    sqlite3_close(*database);
}

static void statement_close(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

#define scoped_database scoped(database_close)
#define scoped_query scoped(statement_close)

static struct weave_error *failure(sqlite3 *database)
{
    return error_new(WEAVE_INVALID, "%s", sqlite3_errmsg(database));
}

/* As immutable, so that nothing is written beside the file; unless a log there has more of it. */
static struct weave_error *database_open(const char *path, sqlite3 **database)
{
    scoped_free char *log = text_format("%s-wal", path);
    scoped_array char *uri = NULL;
    chars_append(&uri, CHARS("file:"));
    for (; *path; path++) {
        scoped_free char *escaped = text_format(*path == '/' ? "%c" : "%%%02x", (uint8_t)*path);
        chars_append(&uri, chars_of(escaped));
    }
    chars_append(&uri, path_exists(log) ? CHARS("") : CHARS("?immutable=1"));
    arrput(uri, '\0');
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    return sqlite3_open_v2(uri, database, flags, NULL) ? failure(*database) : NULL;
}

static struct weave_error *prepare(sqlite3 *database, const char *sql, sqlite3_stmt **statement)
{
    return sqlite3_prepare_v2(database, sql, -1, statement, NULL) ? failure(database) : NULL;
}

static struct chars column_text(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? (struct chars){text, (size_t)sqlite3_column_bytes(statement, column)} : CHARS("");
}

/* The arguments of calls, read alongside the calls. */
struct arguments {
    sqlite3_stmt *statement;
    int status;
};

static struct weave_error *take_arguments(struct run *run, struct arguments *arguments,
                                          sqlite3_stmt *call)
{
    sqlite3_stmt *argument = arguments->statement;
    for (; arguments->status == SQLITE_ROW; arguments->status = sqlite3_step(argument)) {
        int order = COMPARE(sqlite3_column_int64(argument, 0), sqlite3_column_int64(call, 0));
        order = order ? order : strcmp(column_text(argument, 1).at, column_text(call, 1).at);
        if (order > 0)
            return NULL;
        if (order == 0)
            take_attribute(&run->builder, column_text(argument, 2), column_text(argument, 3), '.');
    }
    return arguments->status == SQLITE_DONE ? NULL : failure(sqlite3_db_handle(argument));
}

static struct weave_error *read_rows(struct run *run, sqlite3_stmt *statement, const char *domain,
                                     struct arguments *arguments)
{
    int width = sqlite3_column_count(statement), status;
    scoped_free struct chars *cells = allocate_array(struct chars, width + 1);
    for (int i = 0; i < width; i++)
        cells[i] = chars_of(sqlite3_column_name(statement, i));
    scoped_table struct table table = table_from_header(cells, (size_t)width, domain);
    if (table.kind < TABLE_AGENTS ||
        (domain && table.kind >= TABLE_DISPATCHES && run->has_kernel_csv))
        return NULL;
    for (uint64_t number = 1; (status = sqlite3_step(statement)) == SQLITE_ROW; number++) {
        if (arguments)
            TRY(take_arguments(run, arguments, statement));
        for (int i = 0; i < width; i++)
            cells[i] = column_text(statement, i);
        /* rocprof v1 stores a kernel's name with the quotes that its CSV file needs. */
        struct chars *kernel = &cells[MAX(table.positions[COLUMN_KERNEL], 0)];
        if (kernel->size > 1 && *kernel->at == '"' && chars_drop_suffix(kernel, "\""))
            *kernel = chars_after(*kernel, 1);
        TRY(error_wrap(run_add_row(run, (struct row){&table, cells, '.'}), "row %" PRIu64, number));
        TRY(builder_status(&run->builder));
    }
    return status == SQLITE_DONE ? NULL : failure(sqlite3_db_handle(statement));
}

static struct weave_error *read_v1(struct run *run, sqlite3 *database)
{
    scoped_query sqlite3_stmt *tables = NULL;
    TRY(prepare(database, "SELECT name FROM sqlite_master WHERE type = 'table'", &tables));
    int status;
    while ((status = sqlite3_step(tables)) == SQLITE_ROW) {
        const char *name = column_text(tables, 0).at;
        char *sql = sqlite3_mprintf("SELECT * FROM \"%w\"", name);
        scoped_query sqlite3_stmt *rows = NULL;
        struct weave_error *error = prepare(database, sql, &rows);
        sqlite3_free(sql);
        TRY(error_wrap(error ? error : read_rows(run, rows, name, NULL), "table %s", name));
    }
    return status == SQLITE_DONE ? NULL : failure(database);
}

static struct weave_error *read_host(struct run *run, sqlite3 *database)
{
    scoped_query sqlite3_stmt *hosts = NULL;
    TRY(prepare(database, "SELECT DISTINCT hostname FROM rocpd_info_node", &hosts));
    if (sqlite3_step(hosts) != SQLITE_ROW)
        return NULL;
    free(run->builder.host);
    run->builder.host = text_copy(column_text(hosts, 0).at);
    if (sqlite3_step(hosts) == SQLITE_ROW)
        return error_new(WEAVE_INVALID, "it was merged from several hosts, each with a clock of "
                                        "its own; give the databases that it was made of");
    return NULL;
}

static struct weave_error *count_other_counters(struct run *run, sqlite3 *database)
{
    scoped_query sqlite3_stmt *count = NULL;
    TRY(prepare(database,
                "SELECT count(*) FROM rocpd_pmc_event"
                " WHERE event_id NOT IN (SELECT event_id FROM rocpd_kernel_dispatch)",
                &count));
    if (sqlite3_step(count) != SQLITE_ROW)
        return failure(database);
    findings_add(&run->builder.findings, "unsupported_section",
                 (uint64_t)sqlite3_column_int64(count, 0),
                 "left out: counter values that belong to no kernel dispatch");
    return NULL;
}

static struct weave_error *read_rocpd(struct run *run, sqlite3 *database)
{
    TRY(read_host(run, database));
    scoped_query sqlite3_stmt *argument = NULL;
    TRY(prepare(database,
                "SELECT event_id, guid, name, value FROM rocpd_arg ORDER BY event_id, guid",
                &argument));
    struct arguments arguments = {argument, sqlite3_step(argument)};
    for (const struct rocpd_query *query = rocpd_queries; query->sql; query++) {
        scoped_query sqlite3_stmt *rows = NULL;
        TRY(prepare(database, query->sql, &rows));
        TRY(read_rows(run, rows, NULL, query->with_arguments ? &arguments : NULL));
    }
    return count_other_counters(run, database);
}

static enum database_kind kind_of(sqlite3 *database)
{
    scoped_query sqlite3_stmt *query = NULL;
    struct weave_error *error = prepare(
        database,
        "SELECT max(name = 'rocpd_kernel_dispatch'), max(name IN ('KERN', 'A', 'HIP', 'HSA', 'OPS')"
        " AND (sql LIKE '%\"KernelName\"%' OR sql LIKE '%\"BeginNs\"%')) FROM sqlite_master",
        &query);
    bool readable = !error && sqlite3_step(query) == SQLITE_ROW;
    weave_error_free(error);
    return !readable                      ? DATABASE_BROKEN
           : sqlite3_column_int(query, 0) ? DATABASE_ROCPD
           : sqlite3_column_int(query, 1) ? DATABASE_V1
                                          : DATABASE_NONE;
}

enum database_kind database_kind(const char *path, struct chars head)
{
    if (!chars_start_with(head, "SQLite format 3"))
        return DATABASE_NONE;
    scoped_database sqlite3 *database = NULL;
    struct weave_error *error = database_open(path, &database);
    enum database_kind kind = error ? DATABASE_BROKEN : kind_of(database);
    weave_error_free(error);
    bool looks_like_ours = chars_contain(head, "rocpd_") || chars_contain(head, "\"KernelName\"") ||
                           chars_contain(head, "\"BeginNs\"");
    return kind == DATABASE_BROKEN && !looks_like_ours ? DATABASE_NONE : kind;
}

/* A view can take for ever. */
static int is_cancelled(void *run)
{
    const struct weave_options *options = ((struct run *)run)->builder.options;
    return options->cancel && *options->cancel;
}

struct weave_error *read_database(struct run *run, const char *path)
{
    scoped_database sqlite3 *database = NULL;
    TRY(error_wrap(database_open(path, &database), "%s", path));
    sqlite3_progress_handler(database, 100000, is_cancelled, run);
    struct weave_error *error =
        kind_of(database) == DATABASE_ROCPD ? read_rocpd(run, database) : read_v1(run, database);
    return error_first(builder_status(&run->builder), error_wrap(error, "%s", path));
}
