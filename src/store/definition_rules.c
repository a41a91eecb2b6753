/* What the definition tables must keep to, however they were edited. */
#include "store/comms.h"
#include "store/tables.h"

static struct weave_error *check_references(const struct definitions *set,
                                            struct definition *definition)
{
    enum list own = definition_type(definition)->list;
    for (struct reference reference = {0}; definition_next_reference(definition, &reference);) {
        const char *field = reference.field->name, *space = id_spaces[reference.space].name;
        if (!definitions_get(set, reference.space, *reference.id))
            return error_new(WEAVE_INVALID, "its %s is %s %" PRId64 ", which does not exist", field,
                             space, (int64_t)*reference.id);
        if (reference.space == own && *reference.id >= definition->id)
            return error_new(WEAVE_INVALID,
                             "its %s is %s %" PRIu64 ", which does not come before it", field,
                             space, *reference.id);
    }
    return NULL;
}

static struct weave_error *check_group(const struct paradigm_locations *locations,
                                       const struct definition *group)
{
    const struct definition *all = locations->groups[group->group.paradigm];
    if (group->group.type == OTF2_GROUP_TYPE_COMM_LOCATIONS && all != group)
        return error_new(WEAVE_INVALID, "its paradigm has a second COMM_LOCATIONS group");
    if (group->group.type != OTF2_GROUP_TYPE_COMM_GROUP)
        return NULL;
    if (!all || all > group)
        return error_new(WEAVE_INVALID, "no COMM_LOCATIONS group of its paradigm comes before it");
    for_each (rank, group->items)
        if (*rank != UNDEFINED && *rank >= all->item_count)
            return error_new(WEAVE_INVALID, "its paradigm has no rank %" PRId64, (int64_t)*rank);
    return NULL;
}

static struct weave_error *check_row(struct definitions *set,
                                     const struct paradigm_locations *locations,
                                     struct definition *definition, uint64_t position)
{
    if (is_space(definition_type(definition)->list) && definition->id != position)
        return error_new(WEAVE_INVALID,
                         "ids must count from 0 without gaps, and the next is %" PRIu64, position);
    TRY(check_references(set, definition));
    return definition->kind == DEF_GROUP ? check_group(locations, definition) : NULL;
}

struct weave_error *check_definition_rows(const struct store *store, struct definitions *set)
{
    struct paradigm_locations locations;
    paradigm_locations_find(&locations, set);
    for_each_list (list) {
        for_each (definition, set->lists[list]) {
            uint64_t position = (uint64_t)(definition - set->lists[list]);
            struct weave_error *error = check_row(set, &locations, definition, position);
            if (error)
                return error_wrap(error, "%s: row %" PRId64 " of def_%s", store->name,
                                  (int64_t)(is_space(list) ? definition->id : position),
                                  definition_type(definition)->snake_name);
        }
    }
    return NULL;
}
