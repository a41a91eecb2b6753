/* For the targets that take a whole trace. */
#pragma once

#include "fuzz.h"

/* Writes the files that `data` packs, each as its relative path, a newline and its bytes, under a
 * new directory. Those whose paths no archive has are left out. */
void unpack_archive(const char *directory, const uint8_t *data, size_t size);

/* Has each command read a store. They may fail, and write under `scratch`. */
void use_store(const char *path, const char *scratch, const struct weave_options *given);
