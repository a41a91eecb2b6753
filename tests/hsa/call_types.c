/* Compiles only if hsa_calls.def has the types of the runtime's headers. */
#include "collect/hsa/calls.h"

/* Those that Debian's runtime has only in its C++ header, or not yet. */
#define UNDECLARED(name) __typeof__(*wrappers.name) name
UNDECLARED(hsa_amd_queue_intercept_create);
UNDECLARED(hsa_amd_queue_intercept_register);
UNDECLARED(hsa_amd_runtime_queue_create_register);
#if HSA_AMD_INTERFACE_VERSION_MINOR == 0
UNDECLARED(hsa_amd_memory_async_copy_on_engine);
UNDECLARED(hsa_amd_memory_copy_engine_status);
UNDECLARED(hsa_amd_spm_acquire);
UNDECLARED(hsa_amd_spm_release);
UNDECLARED(hsa_amd_spm_set_dest_buffer);
#endif

#define CALL(name, ...)                                                                            \
    _Static_assert(__builtin_types_compatible_p(__typeof__(&name), __typeof__(wrappers.name)),     \
                   #name);
#include "hsa_calls.def"
