#include "import/discover.h"

#include <ctype.h>
#include <stdio.h>

#include "base/file.h"
#include "converter.h"
#include "import/labels.h"

struct search {
    const char *output;
    struct input **inputs;
    struct {
        char *key;
        bool value;
    } * visited; /* An stb_ds set of resolved directories: links can form loops. */
};

/* Only the directory is resolved: an anchor that is a link has its other files beside the link. */
static struct weave_error *add_archive(struct search *search, const char *path)
{
    scoped_free char *directory = path_directory(path);
    scoped_free char *resolved = NULL;
    TRY(path_resolve(directory, &resolved));
    const char *slash = strrchr(path, '/');
    struct input input = {.path = path_join(resolved, slash ? slash + 1 : path),
                          .format = text_copy("otf2")};
    input.anchor_path = text_copy(input.path);
    arrput(*search->inputs, input);
    return NULL;
}

/* The files of an archive, or the archives that a store keeps. */
static bool is_auxiliary(const char *directory)
{
    scoped_free char *anchor = text_format("%s.otf2", directory);
    return path_exists(anchor) || text_ends_with(directory, ".archives");
}

static struct weave_error *search_directory(struct search *search, const char *directory)
{
    scoped_free char *resolved = NULL;
    TRY(path_resolve(directory, &resolved));
    if (shgeti(search->visited, resolved) >= 0)
        return NULL;
    shput(search->visited, resolved, true);

    const struct converter *converter = converter_of_directory(resolved);
    if (converter) {
        struct input input = {.path = text_copy(resolved), .format = text_copy(converter->format)};
        arrput(input.files, text_copy(resolved));
        arrput(*search->inputs, input);
        return NULL;
    }

    scoped_texts char **names = NULL;
    TRY(directory_list(directory, &names));
    for_each (name, names) {
        scoped_free char *path = path_join(resolved, *name);
        if (**name == '.' || (search->output && text_equal(path, search->output)))
            continue;
        if (text_ends_with(path, ".otf2") && !path_is_directory(path))
            TRY(add_archive(search, path));
        else if (path_is_directory(path) && !is_auxiliary(path))
            TRY(search_directory(search, path));
    }
    return NULL;
}

static struct weave_error *add_path(struct search *search, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno("cannot open '%s'", path);
    if (!S_ISDIR(status.st_mode))
        return add_archive(search, path);

    size_t before = arrlenu(*search->inputs);
    sh_new_strdup(search->visited);
    struct weave_error *error = search_directory(search, path);
    shfree(search->visited);
    if (!error && arrlenu(*search->inputs) == before)
        return error_new(WEAVE_INVALID, "%s: no trace in this directory or under it", path);
    return error;
}

/* A path may have "=" in it too, so one that exists is taken whole. */
static struct weave_error *add_argument(struct search *search, const char *argument)
{
    const char *equals = strchr(argument, '=');
    if (!equals || equals == argument || path_exists(argument))
        return add_path(search, argument);

    size_t before = arrlenu(*search->inputs);
    TRY(error_wrap(add_path(search, equals + 1), "%s", argument));
    scoped_free char *label = text_format("%.*s", (int)(equals - argument), argument);
    label_explicitly(*search->inputs, before, label);
    return NULL;
}

/* A line of a list, without the blanks and quotes that editors and spreadsheets put around it. */
static char *trimmed(char *line)
{
    line += byte_order_mark_size(line);
    line += strspn(line, " \t");
    size_t length = strlen(line);
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    bool quoted = length >= 2 && line[0] == '"' && line[length - 1] == '"';
    line[length - quoted] = '\0';
    return line + quoted;
}

static void close_stream(FILE **stream)
{
    if (*stream)
        (void)fclose(*stream);
}

static struct weave_error *add_list(struct search *search, const char *path)
{
    scoped(close_stream) FILE *list = fopen(path, "re");
    if (!list)
        return error_from_errno("cannot open %s", path);
    scoped_free char *text = NULL;
    size_t capacity = 0, number = 0;
    for (ssize_t length; (length = getline(&text, &capacity, list)) >= 0;) {
        number++;
        if (strlen(text) != (size_t)length)
            return error_new(WEAVE_INVALID, "%s:%zu: not text; save the list as UTF-8", path,
                             number);
        for (char *rest = text, *line; (line = strsep(&rest, "\r"));) {
            line = trimmed(line);
            if (*line && *line != '#')
                TRY(error_wrap(add_argument(search, line), "%s:%zu", path, number));
        }
    }
    return ferror(list) ? error_from_errno("cannot read %s", path) : NULL;
}

struct weave_error *discover_inputs(const char *const *arguments, const char *output,
                                    struct input **inputs)
{
    struct search search = {output, inputs};
    size_t before = arrlenu(*inputs);
    for (; arguments && *arguments; arguments++) {
        bool list = **arguments == '@' && !path_exists(*arguments);
        TRY(list ? add_list(&search, *arguments + 1) : add_argument(&search, *arguments));
    }
    if (arrlenu(*inputs) == before)
        return error_new(WEAVE_USAGE, "no input was given");
    return label_by_path(*inputs);
}
