#include "base/json.h"

#include <math.h>
#include <stdio.h>

#include "base/utf8.h"

void json_sized_text(yajl_gen json, const char *text, size_t size)
{
    scoped_free char *repaired = utf8_repair(text, &size);
    yajl_gen_string(json, (const unsigned char *)(repaired ? repaired : text), size);
}

void json_unsigned(yajl_gen json, uint64_t number)
{
    struct short_text digits;
    int size = snprintf(digits.text, sizeof digits.text, "%" PRIu64, number);
    yajl_gen_number(json, digits.text, (size_t)size);
}

void json_real(yajl_gen json, double number)
{
    struct short_text digits = real_text(number);
    if (isfinite(number))
        yajl_gen_number(json, digits.text, strlen(digits.text));
    else
        yajl_gen_null(json);
}
