/* One profiled run, put together from the rows of its tables, whichever files hold those. */
#pragma once

#include "builder/builder.h"
#include "rocprof/table.h"

struct run {
    struct builder builder;
    char **paths;        /* Of the files so far. The last is being read. */
    bool has_kernel_csv; /* rocprof v1's database and JSON then only repeat the dispatches. */
    uint32_t last_track; /* That of the last row, if it has one yet. */

    /* Private to rows.c. */
    uint32_t first_process;
    struct dictionary threads, agents;
    uint32_t *thread_processes, *agent_models;

    /* Private to dispatches.c. */
    struct sorter dispatches;
    struct value *values;
    struct dictionary file_processes;
    struct {
        size_t file;
        int64_t shift, id;
        uint32_t process;
    } previous;             /* The dispatch of the row before. */
    int64_t first_timed_id; /* The lowest in tables without counters. */
    int64_t first_dispatch_time;
};

#define scoped_run scoped(run_free)

void run_begin(struct run *run, const char *anchor_path, const struct weave_options *options);
/* Values that were given to the builder before become the row's. */
struct weave_error *run_add_row(struct run *run, struct row row);
struct weave_error *run_finish(struct run *run);
void run_free(struct run *run);

/* The readers of files. */
struct weave_error *read_csv(struct run *run, const char *path);
struct weave_error *read_database(struct run *run, const char *path);
struct weave_error *read_json(struct run *run, const char *path);

/* The table that a CSV file with this beginning holds. */
struct table csv_table(struct chars head, char *delimiter);
enum database_kind { DATABASE_NONE, DATABASE_V1, DATABASE_ROCPD, DATABASE_BROKEN };
enum database_kind database_kind(const char *path, struct chars head);
bool is_rocprof_json(struct chars head);

/* Between rows.c and dispatches.c. */

enum timing { TIMED, UNTIMED, ROUNDED };

struct weave_error *row_times(struct row row, struct item *span, enum timing *timing);
uint32_t row_process(struct run *run, struct row row);
void take_extras(struct run *run, struct row row);
void take_counter(struct run *run, struct chars name, struct chars text, char point);
void take_attribute(struct builder *builder, struct chars name, struct chars text, char point);
uint32_t row_device(struct run *run, struct row row, enum column column, uint32_t process);
uint32_t kernel_region(struct builder *builder, struct chars name);
/* 0 if the row has no correlation id. */
uint64_t launch_key(struct row row, uint32_t process);
void add_span(struct run *run, struct item span, enum item_kind role, uint64_t launch);

struct weave_error *add_dispatch(struct run *run, struct row row);
struct weave_error *join_dispatches(struct run *run);
