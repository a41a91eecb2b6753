/* From a list of up to ten types to a function's parameters, named a to j, or to its arguments. */
#pragma once

#define PARAMETERS(...) NAMED(AS_PARAMETER, __VA_ARGS__)
#define ARGUMENTS(...) NAMED(AS_ARGUMENT, __VA_ARGS__)

#define AS_PARAMETER(type, name) __typeof__(type) name
#define AS_PARAMETER_NONE void
#define AS_ARGUMENT(type, name) name
#define AS_ARGUMENT_NONE

#define NAMED(as, ...)                                                                             \
    TWELFTH(__VA_OPT__(, ) __VA_ARGS__, NAMED_10, NAMED_9, NAMED_8, NAMED_7, NAMED_6, NAMED_5,     \
            NAMED_4, NAMED_3, NAMED_2, NAMED_1, NAMED_0, )                                         \
    (as __VA_OPT__(, ) __VA_ARGS__)
#define TWELFTH(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, chosen, ...) chosen

#define NAMED_0(as) as##_NONE
#define NAMED_1(as, A) as(A, a)
#define NAMED_2(as, A, B) NAMED_1(as, A), as(B, b)
#define NAMED_3(as, A, B, C) NAMED_2(as, A, B), as(C, c)
#define NAMED_4(as, A, B, C, D) NAMED_3(as, A, B, C), as(D, d)
#define NAMED_5(as, A, B, C, D, E) NAMED_4(as, A, B, C, D), as(E, e)
#define NAMED_6(as, A, B, C, D, E, F) NAMED_5(as, A, B, C, D, E), as(F, f)
#define NAMED_7(as, A, B, C, D, E, F, G) NAMED_6(as, A, B, C, D, E, F), as(G, g)
#define NAMED_8(as, A, B, C, D, E, F, G, H) NAMED_7(as, A, B, C, D, E, F, G), as(H, h)
#define NAMED_9(as, A, B, C, D, E, F, G, H, I) NAMED_8(as, A, B, C, D, E, F, G, H), as(I, i)
#define NAMED_10(as, A, B, C, D, E, F, G, H, I, J) NAMED_9(as, A, B, C, D, E, F, G, H, I), as(J, j)
