/* Chrome's and PyTorch's JSON. */
#include "conversion.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_conversion("chrome", data, size);
    return 0;
}
