/* Queries that give the rows of rocprofv3's database, rocpd, the columns of its CSV files. */
#pragma once

#include <stdbool.h>

struct rocpd_query {
    const char *sql;
    bool
        with_arguments; /* The first two columns are the event's id and guid, in ascending order. */
};

extern const struct rocpd_query rocpd_queries[]; /* Ends with a zeroed one. */
