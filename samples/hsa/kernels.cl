/* Kernels that keep one work-item busy for a while.
 *
 *     clang -target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O2 kernels.cl -o kernels.hsaco
 */

enum { TICKS_PER_MICROSECOND = 100 };

static void spin(ulong microseconds)
{
    ulong start = __builtin_amdgcn_s_memrealtime();
    while (__builtin_amdgcn_s_memrealtime() - start < microseconds * TICKS_PER_MICROSECOND)
        ;
}

kernel void assemble(ulong microseconds)
{
    spin(microseconds);
}

kernel void solve(ulong microseconds)
{
    spin(microseconds);
}

kernel void reduce(ulong microseconds)
{
    spin(microseconds);
}
