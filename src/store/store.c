#include "base/file.h"
#include "store/tables.h"

/* "OTFW", and the version of the schema. A change to a released schema needs a migration. */
enum { APPLICATION_ID = 0x4f544657, FORMAT_VERSION = 1, BUSY_MILLISECONDS = 10000 };

#pragma GCC diagnostic ignored "-Woverlength-strings"
static const char schema[] =
#include "store_schema.h"
    ;

bool is_store(const char *path)
{
    struct {
        char magic[68];
        uint32_t application_id;
    } head = {0};
    scoped_file struct file file = {0};
    struct weave_error *error = file_open(&file, path);
    weave_error_free(error ? error : file_read_at(&file, &head, sizeof head, 0));
    return memcmp(head.magic, "SQLite format 3", 16) == 0 &&
           be32toh(head.application_id) == APPLICATION_ID;
}

/* `path` is absolute, so SQLite cannot take it for a URI, or it is "". */
static struct weave_error *connect_to(struct store *store, const char *path, int flags)
{
    if (sqlite3_open_v2(path, &store->database, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return store_error(store);
    sqlite3_busy_timeout(store->database, BUSY_MILLISECONDS);
    return NULL;
}

struct weave_error *store_check_format(const struct store *store)
{
    scoped_statement struct statement id = statement_new(store, "PRAGMA application_id");
    if (statement_step(&id) && column_integer(&id, 0) != APPLICATION_ID)
        return error_new(WEAVE_INVALID, "%s: not an otf2-weave store", store->name);
    TRY(statement_error(&id));
    scoped_statement struct statement version = statement_new(store, "PRAGMA user_version");
    if (statement_step(&version) && column_integer(&version, 0) != FORMAT_VERSION)
        return error_new(WEAVE_INVALID,
                         "%s: the store has format %" PRIu64 ", and otf2-weave " WEAVE_VERSION
                         " reads format %d; use a newer otf2-weave",
                         store->name, column_integer(&version, 0), FORMAT_VERSION);
    return statement_error(&version);
}

struct weave_error *store_open(struct store *store, const char *path, bool writable)
{
    scoped_file struct file file = {0};
    TRY(file_open(&file, path));
    file_release(&file);
    if (!is_store(path))
        return error_new(WEAVE_INVALID, "%s: not an otf2-weave store", path);
    scoped_free char *resolved = NULL;
    TRY(path_resolve(path, &resolved));
    store->name = text_copy(path);
    store->directory = path_directory(resolved);
    TRY(connect_to(store, resolved, writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY));
    return store_check_format(store);
}

static struct weave_error *write_enumerations(const struct store *store)
{
    scoped_statement struct statement insert =
        statement_new(store, "INSERT INTO enum_name VALUES (?, ?, ?)");
    for (const struct enumeration *const *each = enumerations; *each; each++) {
        for (size_t i = 0; i < (*each)->count; i++) {
            struct enumerator enumerator = (*each)->enumerators[i];
            statement_run(&insert, "tit", (*each)->name, (uint64_t)enumerator.value,
                          enumerator.name);
        }
    }
    return statement_error(&insert);
}

static struct weave_error *create_schema(const struct store *store)
{
    scoped_free char *marks =
        text_format("PRAGMA application_id = %d; PRAGMA user_version = %d; BEGIN", APPLICATION_ID,
                    FORMAT_VERSION);
    TRY(store_execute(store, marks));
    TRY(store_execute(store, schema));
    TRY(write_enumerations(store));
    return store_execute(store, "COMMIT");
}

static struct weave_error *copy_database(const struct store *store, const struct store *original)
{
    sqlite3_backup *backup =
        sqlite3_backup_init(store->database, "main", original->database, "main");
    if (!backup)
        return store_error(store);
    int code = sqlite3_backup_step(backup, -1);
    if (sqlite3_backup_finish(backup) != SQLITE_OK)
        return store_error(store);
    return code == SQLITE_DONE
               ? NULL
               : error_new(WEAVE_SYSTEM, "%s: %s", original->name, sqlite3_errstr(code));
}

struct weave_error *store_create(struct store *store, const char *path, const char *final_path,
                                 const struct store *original)
{
    store->name = text_copy(final_path);
    store->directory = path_directory(final_path);
    TRY(connect_to(store, path ? path : "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE));
    TRY(store_execute(store, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                             "PRAGMA secure_delete = OFF"));
    return original ? copy_database(store, original) : create_schema(store);
}

void store_close(struct store *store)
{
    sqlite3_close_v2(store->database);
    free(store->name);
    free(store->directory);
    *store = (struct store){0};
}

struct weave_error *bad_row(const struct store *store, const char *table, uint64_t row,
                            const char *format, ...)
{
    scoped_free char *cause = TEXT_FROM_ARGUMENTS(format);
    return error_new(WEAVE_INVALID, "%s: row %" PRId64 " of %s: %s", store->name, (int64_t)row,
                     table, cause);
}

static struct weave_error *read_tables(const struct store *store, struct trace *trace)
{
    TRY(read_definition_tables(store, &trace->definitions));
    TRY(check_definition_rows(store, &trace->definitions));
    TRY(read_source_tables(store, trace));
    return read_map_tables(store, trace);
}

struct weave_error *store_read(const struct store *store, struct trace *trace)
{
    /* An open statement keeps the file from changing, also inside another statement. */
    scoped_statement struct statement lock = statement_new(store, "SELECT 1 FROM sqlite_master");
    statement_step(&lock);
    TRY(statement_error(&lock));
    return read_tables(store, trace);
}

static struct weave_error *write_tables(const struct store *store, const struct trace *trace,
                                        enum store_part parts)
{
    if (parts & STORE_DEFINITIONS) {
        TRY(write_definition_tables(store, &trace->definitions));
        TRY(write_map_tables(store, trace));
    }
    return parts & STORE_SOURCES ? write_source_tables(store, trace) : NULL;
}

struct weave_error *store_write(const struct store *store, const struct trace *trace,
                                enum store_part parts)
{
    TRY(store_execute(store, "SAVEPOINT writing"));
    struct weave_error *error = write_tables(store, trace, parts);
    if (error)
        error = error_first(error, store_execute(store, "ROLLBACK TO writing"));
    return error_first(error, store_execute(store, "RELEASE writing"));
}
