#include "base/quantity.h"
#include "support/unit.h"

static const struct {
    const char *text;
    int64_t nanoseconds;
} durations[] = {
    {"0", 0},           {"1.5ms", 1500000},       {"-2 s", -2000000000},
    {"+3e2us", 300000}, {".5MS", 500000},         {"1.000000001s", 1000000001},
    {"2µs", 2000},      {"1.5 min", 90000000000}, {"9223372036854775807ns", INT64_MAX},
};

START_TEST(durations_are_exact)
{
    int64_t nanoseconds;
    assert_ok(parse_duration(durations[_i].text, &nanoseconds));
    ck_assert_int_eq(nanoseconds, durations[_i].nanoseconds);
}

static const char *const bad_durations[] = {
    "", "5", "1,5ms", "ms", "0.5ns", "1e30s", "1.2.3s", "5 parsecs", "9223372036854775808ns"};

START_TEST(bad_durations_are_named)
{
    assert_fails(parse_duration(bad_durations[_i], &(int64_t){0}), "is not a time");
}

START_TEST(frequencies)
{
    uint64_t hertz;
    assert_ok(parse_frequency("2.4 GHz", &hertz));
    ck_assert_uint_eq(hertz, 2400000000);
    assert_ok(parse_frequency("1e9", &hertz));
    ck_assert_uint_eq(hertz, 1000000000);
    assert_fails(parse_frequency("0", &hertz), "ticks per second");
    assert_fails(parse_frequency("2.5", &hertz), "ticks per second");
}

START_TEST(texts)
{
    ck_assert(text_equal(count_text(UINT64_MAX).text, "18,446,744,073,709,551,615"));
    ck_assert(text_equal(count_text(999).text, "999"));
    ck_assert(text_equal(duration_text(1500000).text, "1.5 ms"));
    ck_assert(text_equal(duration_text(86400e9).text, "86400 s"));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, durations_are_exact, 0, COUNT_OF(durations));
    tcase_add_loop_test(tests, bad_durations_are_named, 0, COUNT_OF(bad_durations));
    tcase_add_test(tests, frequencies);
    tcase_add_test(tests, texts);
}
