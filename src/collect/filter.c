#include "collect/filter.h"

#include <fnmatch.h>

static char **split_lines(const char *text)
{
    char **lines = NULL;
    for (size_t length; text && *text; text += length + (text[length] == '\n'))
        if ((length = strcspn(text, "\n")) > 0)
            arrput(lines, text_format("%.*s", (int)length, text));
    return lines;
}

struct filter filter_new(const char *included, const char *excluded)
{
    return (struct filter){split_lines(included), split_lines(excluded)};
}

/* A name such as "operator[](int)" is no pattern for itself. */
static bool matches(const char *pattern, const char *text)
{
    return text_equal(pattern, text) || fnmatch(pattern, text, 0) == 0;
}

/* Cuts at the parenthesis that the last one closes. */
static char *without_parameters(const char *name)
{
    const char *at = strrchr(name, ')');
    for (int depth = 0; at && at > name; at--)
        if ((depth += (*at == ')') - (*at == '(')) == 0)
            return text_format("%.*s", (int)(at - name), name);
    return text_copy(name);
}

static bool any_matches(char **patterns, const struct function *function)
{
    scoped_free char *bare_name = without_parameters(function->name);
    for_each (pattern, patterns) {
        const char *file = text_starts_with(*pattern, "file:") ? *pattern + strlen("file:") : NULL;
        if (file ? matches(file, function->file) || matches(file, basename(function->file))
                 : matches(*pattern, function->name) || matches(*pattern, bare_name) ||
                       matches(*pattern, function->mangled_name))
            return true;
    }
    return false;
}

bool filter_admits(const struct filter *filter, const struct function *function)
{
    return (!filter->included || any_matches(filter->included, function)) &&
           !any_matches(filter->excluded, function);
}
