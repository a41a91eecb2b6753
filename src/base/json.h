/* Values for yajl's generator that are valid JSON whatever they hold. */
#pragma once

#include <yajl/yajl_gen.h>

#include "base/quantity.h"

/* Bytes that are not UTF-8 become U+FFFD. */
void json_sized_text(yajl_gen json, const char *text, size_t size);

static inline void json_text(yajl_gen json, const char *text)
{
    json_sized_text(json, text, strlen(text));
}

void json_unsigned(yajl_gen json, uint64_t number);
/* As real_text writes it; null for NaN and the infinities. */
void json_real(yajl_gen json, double number);

static inline void json_free_at(yajl_gen *json)
{
    if (*json)
        yajl_gen_free(*json);
}

#define scoped_json scoped(json_free_at)
