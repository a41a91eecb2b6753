/* For test programs on check. Each defines add_tests, and each case runs in an empty directory. */
#pragma once

#include <check.h>

#include "base/text.h"

void add_tests(TCase *tests);

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        struct weave_error *error_ = (call);                                                       \
        if (error_)                                                                                \
            ck_abort_msg("%s", weave_error_message(error_));                                       \
    } while (0)

#define assert_fails(call, words)                                                                  \
    do {                                                                                           \
        struct weave_error *error_ = (call);                                                       \
        ck_assert_msg(error_, "no error; expected '%s'", words);                                   \
        ck_assert_msg(strstr(weave_error_message(error_), words), "'%s' lacks '%s'",               \
                      weave_error_message(error_), words);                                         \
        weave_error_free(error_);                                                                  \
    } while (0)

/* For loops: ck_assert writes to a pipe each time that it passes. */
#define assert_quietly(condition, ...) ((condition) ? (void)0 : (void)ck_abort_msg(__VA_ARGS__))
