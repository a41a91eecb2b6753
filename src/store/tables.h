/* The halves of store_read and store_write. Each write replaces what its tables held. */
#pragma once

#include "store/statement.h"

struct weave_error *read_definition_tables(const struct store *store, struct definitions *set);
struct weave_error *write_definition_tables(const struct store *store,
                                            const struct definitions *set);

/* After the definitions and the sources. */
struct weave_error *read_map_tables(const struct store *store, struct trace *trace);
struct weave_error *write_map_tables(const struct store *store, const struct trace *trace);

/* After the definitions. */
struct weave_error *read_source_tables(const struct store *store, struct trace *trace);
struct weave_error *write_source_tables(const struct store *store, const struct trace *trace);

/* Checks what a dense set promises about its references. */
struct weave_error *check_definition_rows(const struct store *store, struct definitions *set);

PRINTF_LIKE(4)
struct weave_error *bad_row(const struct store *store, const char *table, uint64_t row,
                            const char *format, ...);
