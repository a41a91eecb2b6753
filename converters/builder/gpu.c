#include "builder/gpu.h"

#include <ctype.h>

OTF2_RegionRole kernel_role(struct chars name, struct chars operation)
{
    /* The first that occurs holds. */
    static const struct {
        const char *word;
        OTF2_RegionRole role;
    } roles[] = {
        {"allreduce", OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"allgather", OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"reducescatter", OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"alltoallv", OTF2_REGION_ROLE_COLL_OTHER}, /* Ranks may exchange nothing. */
        {"alltoall", OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"barrier", OTF2_REGION_ROLE_BARRIER},
        {"broadcast", OTF2_REGION_ROLE_COLL_ONE2ALL},
        {"scatter", OTF2_REGION_ROLE_COLL_ONE2ALL},
        {"reduce", OTF2_REGION_ROLE_COLL_ALL2ONE},
        {"gather", OTF2_REGION_ROLE_COLL_ALL2ONE},
        {"send", OTF2_REGION_ROLE_POINT2POINT},
        {"recv", OTF2_REGION_ROLE_POINT2POINT},
    };
    name = chars_after(name, chars_start_with(name, "void ") ? strlen("void ") : 0);
    if (!chars_start_with(name, "nccl") && !chars_start_with(name, "rccl"))
        return OTF2_REGION_ROLE_FUNCTION;

    struct chars said = operation.size ? operation : name;
    char letters[64] = "";
    for (size_t i = 0, count = 0; i < said.size && count + 1 < sizeof letters; i++)
        if (isalpha((unsigned char)said.at[i]))
            letters[count++] = (char)tolower((unsigned char)said.at[i]);
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (strstr(letters, roles[i].word))
            return roles[i].role;
    return OTF2_REGION_ROLE_COLL_OTHER;
}
