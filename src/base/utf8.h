/* Texts in traces are bytes. Formats that demand UTF-8 get them through here. */
#pragma once

#include "base/text.h"

/* NULL if the text is UTF-8. Otherwise a copy, for the caller to free, with U+FFFD for each byte
 * that is not; `*size` is then that of the copy. */
char *utf8_repair(const char *text, size_t *size);
