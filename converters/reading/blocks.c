#include "reading/blocks.h"

struct weave_error *blocks_open(struct blocks *blocks, const char *path)
{
    scoped_file struct file file = {0};
    TRY(file_open(&file, path));
    *blocks =
        (struct blocks){path, .next_size = BLOCK_SIZE, .file = gzdopen(file.descriptor, "rb")};
    if (!blocks->file)
        return error_from_errno("cannot open %s", path);
    free(steal(file.path)); /* The descriptor is zlib's now. */
    gzbuffer(blocks->file, BLOCK_SIZE / 4);
    TRY(blocks_next(blocks));

    blocks->offset = blocks->block.size >= 3 ? byte_order_mark_size(blocks->block.at) : 0;
    blocks->block = chars_after(blocks->block, blocks->offset);
    return NULL;
}

struct weave_error *blocks_next(struct blocks *blocks)
{
    blocks->offset += blocks->block.size;
    blocks->buffer = reallocate(blocks->buffer, blocks->next_size);
    int size = gzread(blocks->file, blocks->buffer, (unsigned)blocks->next_size), code = Z_OK;
    blocks->block = (struct chars){blocks->buffer, (size_t)MAX(size, 0)};
    if (size <= 0)
        gzerror(blocks->file, &code);
    if (code == Z_ERRNO)
        return error_from_errno("cannot read %s", blocks->path);
    if (code != Z_OK)
        return error_new(WEAVE_INVALID,
                         "%s: the gzip data is %s after byte %" PRIu64 " of the text", blocks->path,
                         code == Z_BUF_ERROR ? "cut short" : "corrupt", blocks->offset);
    return NULL;
}

void blocks_close(struct blocks *blocks)
{
    if (blocks->file)
        gzclose(steal(blocks->file));
    free(steal(blocks->buffer));
}

bool file_contains(const char *path, const char *text)
{
    scoped_blocks struct blocks blocks = {0};
    scoped_array char *window = NULL;
    struct weave_error *error = blocks_open(&blocks, path);
    for (; !error && blocks.block.size; error = blocks_next(&blocks)) {
        chars_append(&window, blocks.block);
        if (chars_contain(chars_in(window), text))
            return true;
        arrdeln(window, 0, arrlenu(window) - MIN(arrlenu(window), strlen(text)));
    }
    weave_error_free(error);
    return false;
}
