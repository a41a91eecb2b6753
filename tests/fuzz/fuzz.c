#include "fuzz.h"

#include <stdio.h>

void fuzz_require(struct weave_error *error)
{
    if (!error)
        return;
    (void)fprintf(stderr, "%s\n", weave_error_message(error));
    abort();
}

char *fuzz_directory(void)
{
    const char *parent = getenv("TMPDIR");
    scoped_free char *prefix = path_join(parent && *parent ? parent : "/tmp", "weave-fuzz-");
    char *directory = NULL;
    fuzz_require(directory_create_unique(prefix, &directory));
    return directory;
}

char *fuzz_save(const char *directory, const char *name, const void *data, size_t size)
{
    char *path = path_join(directory, name);
    fuzz_require(file_save(path, data, size));
    return path;
}
