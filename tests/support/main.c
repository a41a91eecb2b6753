#include <unistd.h>

#include "base/file.h"
#include "support/unit.h"

static char *directory;

static void enter_directory(void)
{
    assert_ok(directory_create_unique("/tmp/weave-test-", &directory));
    ck_assert_int_eq(chdir(directory), 0);
}

static void remove_directory(void)
{
    temporary_remove(&directory);
}

int main(int count, char **arguments)
{
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 300);
    tcase_add_checked_fixture(tests, enter_directory, remove_directory);
    add_tests(tests);
    Suite *suite = suite_create(basename(arguments[0]));
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
