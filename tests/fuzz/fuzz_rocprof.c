/* rocprof's CSV and JSON. */
#include "conversion.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_conversion("rocprof", data, size);
    return 0;
}
