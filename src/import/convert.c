#include "import/convert.h"

#include "converter.h"

char *converted_anchor(const char *directory)
{
    return path_join(directory, "traces.otf2");
}

struct weave_error *convert_input(const struct input *input, const char *directory,
                                  const struct weave_options *options)
{
    const struct converter *converter = converter_named(input->format);
    if (!converter)
        return error_new(WEAVE_INVALID, "%s: no converter for the format '%s'", input->path,
                         input->format);
    TRY(directory_create(directory));
    scoped_free char *anchor_path = converted_anchor(directory);
    return converter->convert(input->files, anchor_path, options);
}
