/* For fuzz targets. Each defines LLVMFuzzerTestOneInput, which libFuzzer or replay.c calls. */
#pragma once

#include "base/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A new empty directory under TMPDIR, for a scoped_temporary variable. */
char *fuzz_directory(void);

/* Saves a file in a directory, and returns its path for the caller to free. */
char *fuzz_save(const char *directory, const char *name, const void *data, size_t size);

/* Aborts on an error: for calls that no input may make fail. */
void fuzz_require(struct weave_error *error);
