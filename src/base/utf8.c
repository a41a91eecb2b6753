#include "base/utf8.h"

/* The size of the character at `at` by RFC 3629, or 0 if there is none. */
static size_t character_size(const uint8_t *at, size_t left)
{
    uint8_t lead = at[0];
    if (lead < 0x80)
        return 1;
    size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (lead < 0xc2 || lead > 0xf4 || size > left || at[1] < lowest || at[1] > highest)
        return 0;
    for (size_t i = 2; i < size; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    return size;
}

char *utf8_repair(const char *text, size_t *size)
{
    static const char replacement[] = {'\xef', '\xbf', '\xbd'};
    char *copy = NULL;
    size_t used = 0;
    for (size_t at = 0, step; at < *size; at += MAX(step, 1)) {
        step = character_size((const uint8_t *)text + at, *size - at);
        if (!step && !copy)
            copy = memcpy(allocate(*size * sizeof replacement + 1), text, at);
        size_t added = step ? step : sizeof replacement;
        if (copy)
            memcpy(copy + used, step ? text + at : replacement, added);
        used += added;
    }
    *size = used;
    return copy;
}
