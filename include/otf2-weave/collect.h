/* libotf2-weave-collect: records a program's own regions, metrics, parameters and marks.
 *
 * Run the program under `otf2-weave record`; otherwise these calls do nothing. Any thread may call
 * them, and each thread becomes a location. Once a call has returned, its event survives the death
 * of the process. No call fails or changes errno.
 *
 * Defining the same thing again gives the same handle, and handles stay valid in a forked child.
 * Texts are copied. Calls that take only handles and numbers neither lock nor allocate. */
#ifndef OTF2_WEAVE_COLLECT_H
#define OTF2_WEAVE_COLLECT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A zeroed handle stands for nothing, and is ignored. */
struct weave_region {
    uint32_t handle;
};

struct weave_metric {
    uint32_t handle;
};

struct weave_parameter {
    uint32_t handle;
};

/* `file` may be NULL. */
struct weave_region weave_region_define(const char *name, const char *file, uint32_t line);
void weave_enter(struct weave_region region);
/* Also leaves what is still open inside the region. Does nothing if the region is not open. */
void weave_leave(struct weave_region region);

enum weave_metric_kind {
    WEAVE_METRIC_LEVEL, /* The value at this moment: a temperature, a residual. */
    WEAVE_METRIC_TOTAL, /* A sum since the start: bytes written, iterations done. */
};

/* `unit` may be NULL. */
struct weave_metric weave_metric_define(const char *name, const char *unit,
                                        enum weave_metric_kind kind);
void weave_metric_record(struct weave_metric metric, double value);

/* A parameter describes the innermost open region. It takes values of the type it was defined for.
 */
struct weave_parameter weave_integer_parameter_define(const char *name);
void weave_integer_parameter_record(struct weave_parameter parameter, int64_t value);
struct weave_parameter weave_text_parameter_define(const char *name);
void weave_text_parameter_record(struct weave_parameter parameter, const char *value);

/* Puts an OTF2 marker at this moment of the calling thread. */
void weave_mark(const char *text);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
