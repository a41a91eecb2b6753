/* The text of perf script. */
#include "conversion.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_conversion("perf", data, size);
    return 0;
}
