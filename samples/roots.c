/* Two threads find square roots, and record their own regions, metrics, parameters and marks.
 *
 *     cc samples/roots.c $(pkg-config --cflags --libs otf2-weave-collect) -pthread -o roots
 */
#include <otf2-weave/collect.h>
#include <pthread.h>
#include <stdio.h>

static struct weave_region search, step;
static struct weave_parameter square, method;
static struct weave_metric residual;

static void *find_root(void *argument)
{
    int number = *(const int *)argument;
    weave_enter(search);
    weave_integer_parameter_record(square, number);
    weave_text_parameter_record(method, "Newton");
    double root = number;
    for (int i = 0; i < 6; i++) {
        weave_enter(step);
        root = (root + number / root) / 2;
        weave_metric_record(residual, root * root - number);
        weave_leave(step);
    }
    weave_mark("converged");
    weave_leave(search);
    printf("the root of %d is %.6f\n", number, root);
    return NULL;
}

int main(void)
{
    search = weave_region_define("search", __FILE__, __LINE__);
    step = weave_region_define("step", __FILE__, __LINE__);
    square = weave_integer_parameter_define("square");
    method = weave_text_parameter_define("method");
    residual = weave_metric_define("residual", NULL, WEAVE_METRIC_LEVEL);

    pthread_t thread;
    int numbers[] = {2, 3};
    if (pthread_create(&thread, NULL, find_root, &numbers[1]) != 0)
        return 1;
    find_root(&numbers[0]);
    return pthread_join(thread, NULL);
}
