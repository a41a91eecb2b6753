/* A client of the library, as docs/library.md shows it: client OUTPUT INPUT... */
#include <inttypes.h>
#include <stdio.h>

#include <otf2-weave/weave.h>

static bool print_row(void *context, size_t count, const struct weave_value *values)
{
    printf("%s %" PRId64 "\n", values[0].text, values[1].integer);
    return true;
}

int main(int count, char **arguments)
{
    const char *const *inputs = (const char *const *)arguments + 2;
    const char *output[] = {arguments[1], NULL};
    struct weave_options options = {.align = WEAVE_ALIGN_START, .force = true};
    struct weave_source *source = NULL;

    struct weave_error *error = weave_merge(inputs, output[0], &options);
    if (!error)
        error = weave_source_open(output, false, NULL, &source);
    if (!error)
        error = weave_query(source, "SELECT name, sum(calls) FROM profile GROUP BY name",
                            &(struct weave_results){.on_row = print_row}, NULL);
    weave_source_close(source);
    if (!error)
        return 0;
    fprintf(stderr, "%s\n", weave_error_message(error));
    weave_error_free(error);
    return 1;
}
