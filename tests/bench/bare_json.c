/* The yardstick for converting JSON: yajl parses a file, plain or gzip, and nothing listens. */
#include <stdio.h>
#include <yajl/yajl_parse.h>
#include <zlib.h>

int main(int count, char **arguments)
{
    gzFile file = count == 2 ? gzopen(arguments[1], "rb") : NULL;
    if (!file) {
        fputs("usage: bare-json FILE\n", stderr);
        return 2;
    }
    static unsigned char block[1 << 17];
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    yajl_status status = yajl_status_ok;
    for (int size; status == yajl_status_ok && (size = gzread(file, block, sizeof block)) > 0;)
        status = yajl_parse(parser, block, (size_t)size);
    yajl_free(parser);
    gzclose(file);
    return status != yajl_status_ok;
}
