#include "base/staging.h"

struct weave_error *staging_begin(struct staging *staging, const char *target)
{
    TRY(path_resolve(target, &staging->target));
    scoped_free char *parent = path_directory(staging->target);
    scoped_free char *prefix = path_join(parent, ".otf2-weave-");
    TRY(directory_create_unique(prefix, &staging->directory));
    staging->path = path_join(staging->directory, "new");
    return NULL;
}

struct weave_error *staging_publish(const struct staging *staging, bool replace)
{
    if (!replace || !path_is_directory(staging->target))
        return path_rename(staging->path, staging->target);

    /* NFS and Lustre cannot exchange two names in one step. */
    scoped_free char *old = path_join(staging->directory, "old");
    TRY(path_rename(staging->target, old));
    struct weave_error *error = path_rename(staging->path, staging->target);
    return error ? error_first(error, path_rename(old, staging->target)) : NULL;
}

void staging_release(struct staging *staging)
{
    temporary_remove(&staging->directory);
    free(staging->target);
    free(staging->path);
}
