#include <otf2-weave/weave.h>

const char *weave_version(void)
{
    return WEAVE_VERSION;
}
