/* The tables def_KIND and def_KIND_item, whose columns are the fields of the record table. */
#include "store/tables.h"

static bool is_stored(enum definition_kind kind)
{
    return definition_types[kind].policy != POLICY_MEASURED;
}

/* The first column is always the position in the list, which a definition with an id repeats. */
static unsigned first_column_field(const struct record_type *type)
{
    return is_space(type->list);
}

static enum encoding encoding_of(const struct field *field, const uint64_t *value)
{
    return field->role == ROLE_TYPED ? value_types[(uint8_t)value[-1]].encoding : field->encoding;
}

/* SQLite has no NaN, so one is kept as the integer of its bits. */
static void bind_field(sqlite3_stmt *statement, int at, const struct definition *definition,
                       const struct field *field, const uint64_t *value)
{
    enum encoding encoding = encoding_of(field, value);
    double real = encoding == ENCODING_FLOAT    ? float_from_bits(*value)
                  : encoding == ENCODING_DOUBLE ? double_from_bits(*value)
                                                : NAN;
    if (encoding == ENCODING_TEXT)
        sqlite3_bind_text(statement, at, definition->texts[value - definition->values], -1,
                          SQLITE_STATIC);
    else if (!isnan(real))
        sqlite3_bind_double(statement, at, real);
    else if (*value == UNDEFINED &&
             field_space(definition_type(definition), field, definition->values, value))
        sqlite3_bind_null(statement, at);
    else
        sqlite3_bind_int64(statement, at, (int64_t)*value);
}

static struct statement prepare_insert(const struct store *store, const struct record_type *type,
                                       const char *suffix, unsigned columns)
{
    return statement_new(store, "INSERT INTO def_%s%s VALUES (?%.*s)", type->snake_name, suffix,
                         2 * (int)(columns - 1), ",?,?,?,?,?,?,?,?,?,?,?,?,?,?,?");
}

static struct weave_error *write_items(const struct store *store, const struct definitions *set,
                                       enum definition_kind kind)
{
    const struct record_type *type = &definition_types[kind];
    unsigned width = type->item_field_count;
    scoped_statement struct statement insert = prepare_insert(store, type, "_item", 2 + width);
    for_each (definition, set->lists[type->list]) {
        for (size_t i = 0; definition->kind == kind && i < definition->item_count; i++) {
            sqlite3_bind_int64(insert.handle, 1, definition - set->lists[type->list]);
            sqlite3_bind_int64(insert.handle, 2, (int64_t)i);
            for (unsigned column = 0; column < width; column++)
                bind_field(insert.handle, 3 + (int)column, definition, &type->item_fields[column],
                           &definition->items[i * width + column]);
            statement_step(&insert);
        }
    }
    return statement_error(&insert);
}

static struct weave_error *write_kind(const struct store *store, const struct definitions *set,
                                      enum definition_kind kind)
{
    const struct record_type *type = &definition_types[kind];
    unsigned first = first_column_field(type);
    scoped_statement struct statement insert =
        prepare_insert(store, type, "", 1 + type->field_count - first);
    for_each (definition, set->lists[type->list]) {
        if (definition->kind != kind)
            continue;
        sqlite3_bind_int64(insert.handle, 1, definition - set->lists[type->list]);
        for (unsigned i = first; i < type->field_count; i++)
            bind_field(insert.handle, (int)(2 + i - first), definition, &type->fields[i],
                       &definition->values[i]);
        statement_step(&insert);
    }
    TRY(statement_error(&insert));
    return type->item_field_count ? write_items(store, set, kind) : NULL;
}

struct weave_error *write_definition_tables(const struct store *store,
                                            const struct definitions *set)
{
    for (enum definition_kind kind = 0; (int)kind < DEFINITION_KIND_COUNT; kind++) {
        const struct record_type *type = &definition_types[kind];
        if (!is_stored(kind))
            continue;
        scoped_free char *clear =
            text_format(type->item_field_count ? "DELETE FROM def_%s; DELETE FROM def_%s_item"
                                               : "DELETE FROM def_%s",
                        type->snake_name, type->snake_name);
        TRY(store_execute(store, clear));
        if (definitions_count(set, type->list))
            TRY(write_kind(store, set, kind));
    }
    return NULL;
}

static bool fits(enum encoding encoding, uint64_t value)
{
    switch (encoding) {
    case ENCODING_U8:
        return value <= UINT8_MAX;
    case ENCODING_U16:
        return value <= UINT16_MAX;
    case ENCODING_U32:
    case ENCODING_FLOAT:
        return value <= UINT32_MAX;
    case ENCODING_I8:
        return (int64_t)value == (int8_t)value;
    case ENCODING_I16:
        return (int64_t)value == (int16_t)value;
    case ENCODING_I32:
        return (int64_t)value == (int32_t)value;
    default:
        return true;
    }
}

/* Returns whether the column holds what the field can. */
static bool take_field(const struct statement *row, int at, struct definition *definition,
                       const struct field *field, uint64_t *value)
{
    enum encoding encoding = encoding_of(field, value);
    switch (sqlite3_column_type(row->handle, at)) {
    case SQLITE_INTEGER:
        *value = column_integer(row, at);
        return encoding != ENCODING_TEXT && fits(encoding, *value);
    case SQLITE_FLOAT: {
        double real = sqlite3_column_double(row->handle, at);
        *value = encoding == ENCODING_FLOAT ? float_to_bits((float)real) : double_to_bits(real);
        return encoding == ENCODING_FLOAT || encoding == ENCODING_DOUBLE;
    }
    case SQLITE_NULL:
        *value = UNDEFINED;
        return field_space(definition_type(definition), field, definition->values, value);
    default:
        if (encoding != ENCODING_TEXT)
            return false;
        const char *text = definition->texts[value - definition->values] = column_text(row, at);
        return strlen(text) == (size_t)sqlite3_column_bytes(row->handle, at);
    }
}

/* The row's first column is a definition's id, and its fields begin at column `at`. */
static struct weave_error *take_fields(const struct statement *row, int at,
                                       struct definition *definition, const struct field *fields,
                                       unsigned count, uint64_t *values)
{
    for (unsigned i = 0; i < count; i++, at++) {
        if (take_field(row, at, definition, &fields[i], &values[i]))
            continue;
        scoped_free char *table = text_format("def_%s", definition_type(definition)->snake_name);
        bool null = sqlite3_column_type(row->handle, at) == SQLITE_NULL;
        return bad_row(row->store, table, column_integer(row, 0), "its %s cannot be '%.80s'",
                       fields[i].name, null ? "NULL" : column_text(row, at));
    }
    return NULL;
}

static struct weave_error *read_items(struct statement *items, uint64_t owner,
                                      struct definition *definition)
{
    const struct record_type *type = definition_type(definition);
    for (bool more = statement_run(items, "i", owner); more; more = statement_step(items)) {
        uint64_t row[MAX_DEFINITION_FIELDS];
        TRY(take_fields(items, 2, definition, type->item_fields, type->item_field_count, row));
        definition_add_item(definition, row);
        if (!fits(type->count_encoding, definition->item_count)) {
            scoped_free char *table = text_format("def_%s", type->snake_name);
            return bad_row(items->store, table, owner, "it has more items than OTF2 allows");
        }
    }
    return statement_error(items);
}

static struct weave_error *read_kind(const struct store *store, struct definitions *set,
                                     enum definition_kind kind)
{
    const struct record_type *type = &definition_types[kind];
    unsigned first = first_column_field(type);
    scoped_statement struct statement rows =
        statement_new(store, "SELECT * FROM def_%s ORDER BY id", type->snake_name);
    scoped_statement struct statement items = {0};
    while (statement_step(&rows)) {
        uint64_t id = column_integer(&rows, 0);
        struct definition row = {.kind = kind, .id = id};
        TRY(take_fields(&rows, 1, &row, type->fields + first, type->field_count - first,
                        row.values + first));
        struct definition *definition = definitions_append(set, &row);
        if (!type->item_field_count)
            continue;
        if (!items.handle)
            items =
                statement_new(store, "SELECT * FROM def_%s_item WHERE owner = ? ORDER BY position",
                              type->snake_name);
        TRY(read_items(&items, id, definition));
    }
    return statement_error(&rows);
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(((const struct definition *)a)->id, ((const struct definition *)b)->id);
}

struct weave_error *read_definition_tables(const struct store *store, struct definitions *set)
{
    for (enum definition_kind kind = 0; (int)kind < DEFINITION_KIND_COUNT; kind++) {
        enum list list = definition_types[kind].list;
        bool shared = definitions_count(set, list) > 0;
        if (is_stored(kind))
            TRY(read_kind(store, set, kind));
        if (shared)
            array_sort(set->lists[list], by_id);
    }
    return NULL;
}
