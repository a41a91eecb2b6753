/* Makes OTF2 archives of the inputs that are something else. */
#pragma once

#include "store/trace.h"

/* Where convert_input leaves the anchor of the archive. */
char *converted_anchor(const char *directory);

/* Creates `directory` and converts the input into it, going by its `format` and `files` alone. The
 * findings are left in the archive, so any process may do this for any other. */
struct weave_error *convert_input(const struct input *input, const char *directory,
                                  const struct weave_options *options);
