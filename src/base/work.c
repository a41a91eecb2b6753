#include "base/work.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

unsigned thread_count(const struct weave_options *options)
{
    if (options->threads)
        return options->threads;
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)CPU_COUNT(&cpus);
}

struct weave_error *check_cancelled(const struct weave_options *options)
{
    return options->cancel && *options->cancel ? error_new(WEAVE_CANCELLED, "interrupted") : NULL;
}

void summary_line(const struct weave_options *options, const char *format, ...)
{
    if (!options->on_summary)
        return;
    scoped_free char *line = TEXT_FROM_ARGUMENTS(format);
    options->on_summary(options->context, line);
}

/* Looks once a second, to spare the file system's servers. */
static bool stopped_elsewhere(struct work *work)
{
    long long now = work->stop_file ? time(NULL) : 0;
    return now && atomic_exchange(&work->stop_checked_at, now) != now &&
           path_exists(work->stop_file);
}

struct weave_error *work_advance(struct work *work, uint64_t amount)
{
    const struct weave_options *options = work->options;
    if (options->on_progress) {
        work->done += amount;
        if (pthread_mutex_trylock(&work->progress_lock) == 0) {
            options->on_progress(options->context, work->stage, work->done,
                                 work->total ? work->total : work->job_count);
            pthread_mutex_unlock(&work->progress_lock);
        }
    }
    if (stopped_elsewhere(work))
        return error_new(WEAVE_CANCELLED, "stopped, because another rank failed");
    return check_cancelled(options);
}

static struct weave_error *commit_in_turn(struct work *work, size_t job)
{
    pthread_mutex_lock(&work->lock);
    while (work->committed != job && !work->failed)
        pthread_cond_wait(&work->turn, &work->lock);
    pthread_mutex_unlock(&work->lock);
    if (work->failed)
        return NULL;

    TRY(work->commit(work, job));
    pthread_mutex_lock(&work->lock);
    work->committed++;
    pthread_cond_broadcast(&work->turn);
    pthread_mutex_unlock(&work->lock);
    return NULL;
}

static struct weave_error *do_job(struct work *work, size_t job)
{
    TRY(work->run(work, job));
    if (work->commit)
        TRY(commit_in_turn(work, job));
    return work_advance(work, work->total ? 0 : 1);
}

static void record_failure(struct work *work, size_t job, struct weave_error *error)
{
    pthread_mutex_lock(&work->lock);
    bool earlier = !work->error || job < work->failed_job;
    work->error = earlier ? error_cause(error, work->error) : error_cause(work->error, error);
    work->failed_job = earlier ? job : work->failed_job;
    work->failed = true;
    pthread_cond_broadcast(&work->turn);
    pthread_mutex_unlock(&work->lock);
}

static void *take_jobs(void *argument)
{
    struct work *work = argument;
    while (!work->failed) {
        size_t job = work->next_job++;
        if (job >= work->job_count)
            break;
        struct weave_error *error = do_job(work, job);
        if (error)
            record_failure(work, job, error);
    }
    return NULL;
}

struct weave_error *work_run(struct work *work, size_t count)
{
    work->job_count = count;
    work->lock = work->progress_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    work->turn = (pthread_cond_t)PTHREAD_COND_INITIALIZER;

    /* The calling thread works too, so a refused thread only costs time. */
    scoped_array pthread_t *helpers = NULL;
    size_t threads = MIN(thread_count(work->options), count);
    if (work->max_threads)
        threads = MIN(threads, work->max_threads);
    for (pthread_t thread;
         arrlenu(helpers) + 1 < threads && pthread_create(&thread, NULL, take_jobs, work) == 0;)
        arrput(helpers, thread);
    take_jobs(work);
    for_each (thread, helpers)
        pthread_join(*thread, NULL);
    if (work->error && work->stop_file)
        weave_error_free(file_save(work->stop_file, "", 0));
    return work->error;
}
