#include "converter.h"

extern const struct converter journal_converter;

const struct converter *const converters[] = {
    &journal_converter,
    NULL,
};

const struct converter *converter_named(const char *format)
{
    const struct converter *const *each = converters;
    while (*each && !text_equal((*each)->format, format))
        each++;
    return *each;
}

const struct converter *converter_of_directory(const char *path)
{
    const struct converter *const *each = converters;
    while (*each && !((*each)->claims_directory && (*each)->claims_directory(path)))
        each++;
    return *each;
}
