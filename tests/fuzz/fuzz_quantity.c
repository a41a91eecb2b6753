/* Durations and frequencies as users type them. */
#include "base/quantity.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped_free char *text = memcpy(allocate(size + 1), data, size);
    int64_t nanoseconds;
    uint64_t hertz;
    weave_error_free(parse_duration(text, &nanoseconds));
    weave_error_free(parse_frequency(text, &hertz));
    return 0;
}
