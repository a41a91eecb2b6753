/* Writes a benchmark workload with libotf2: archives like those of Score-P, each with its own ids,
 * and with a mapping table and clock offsets for each location.
 *
 *     make-workload DIR ARCHIVES LOCATIONS EVENTS REGIONS SEED STYLE
 *
 * The styles: calls (with a ring of messages); mixed (the same, at different clock rates and chunk
 * sizes); metrics (four counters before each call); attributes (three on each); contexts;
 * skewed (calls, on clocks with offsets, drifts and a bend that no straight line undoes). */
#include <otf2/otf2.h>
#include <stdio.h>

#include "base/text.h"
#include "support/random.h"

enum style { CALLS, MIXED, METRICS, ATTRIBUTES, CONTEXTS, SKEWED };
enum {
    MAX_DEPTH = 12,
    TICKS_PER_STEP = 1000,
    EXCHANGE_PERIOD = 32,
    COUNTERS = 4,
    ATTRIBUTE_COUNT = 3
};

struct run {
    OTF2_Archive *archive;
    OTF2_GlobalDefWriter *definitions;
    enum style style;
    uint32_t number, locations, regions, strings;
    uint64_t events, start, random;
};

struct thread {
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *attributes;
    OTF2_MetricValue counters[COUNTERS];
    uint32_t stack[MAX_DEPTH], depth;
};

static void write_call(struct run *run, struct thread *thread, uint64_t time, bool enter)
{
    static const OTF2_Type types[COUNTERS] = {OTF2_TYPE_UINT64, OTF2_TYPE_UINT64, OTF2_TYPE_UINT64,
                                              OTF2_TYPE_UINT64};
    uint64_t bits = random_next(&run->random);
    if (enter)
        thread->stack[thread->depth++] = (uint32_t)bits % run->regions;
    uint32_t region = enter ? thread->stack[thread->depth - 1] : thread->stack[--thread->depth];
    if (run->style == METRICS) {
        for (int i = 0; i < COUNTERS; i++)
            thread->counters[i].unsigned_int += (bits >> 40) >> (10 + 3 * i);
        OTF2_EvtWriter_Metric(thread->writer, NULL, time, 0, COUNTERS, types, thread->counters);
    } else if (run->style == ATTRIBUTES) {
        OTF2_AttributeList_AddUint64(thread->attributes, 0, bits >> (bits % 64));
        OTF2_AttributeList_AddDouble(thread->attributes, 1, (double)bits);
        OTF2_AttributeList_AddRegionRef(thread->attributes, 2,
                                        (uint32_t)(bits >> 32) % run->regions);
    }
    if (run->style != CONTEXTS)
        (enter ? OTF2_EvtWriter_Enter : OTF2_EvtWriter_Leave)(thread->writer, thread->attributes,
                                                              time, region);
    else if (enter)
        OTF2_EvtWriter_CallingContextEnter(thread->writer, NULL, time, region, 2);
    else
        OTF2_EvtWriter_CallingContextLeave(thread->writer, NULL, time, region);
}

static uint64_t write_events(struct run *run, uint32_t rank)
{
    struct thread thread = {OTF2_Archive_GetEvtWriter(run->archive, rank),
                            OTF2_AttributeList_New()};
    uint32_t next = (rank + 1) % run->locations,
             previous = (rank + run->locations - 1) % run->locations;
    uint64_t time = run->start, count = 0;
    for (uint64_t step = 0; count < run->events; step++) {
        uint64_t bits = random_next(&run->random);
        time = run->start + step * TICKS_PER_STEP + bits % 400;
        if (step % EXCHANGE_PERIOD == EXCHANGE_PERIOD - 2)
            OTF2_EvtWriter_MpiSend(thread.writer, NULL, time, next, 0, 1, 8192);
        else if (step % EXCHANGE_PERIOD == EXCHANGE_PERIOD - 1)
            OTF2_EvtWriter_MpiRecv(thread.writer, NULL, time, previous, 0, 1, 8192);
        else
            write_call(run, &thread, time,
                       !thread.depth || (thread.depth < MAX_DEPTH && bits >> 63));
        if (step % EXCHANGE_PERIOD != EXCHANGE_PERIOD - 2)
            OTF2_EvtWriter_GetNumberOfEvents(thread.writer, &count);
    }
    while (thread.depth)
        write_call(run, &thread, ++time, false);
    OTF2_EvtWriter_GetNumberOfEvents(thread.writer, &count);
    OTF2_Archive_CloseEvtWriter(run->archive, thread.writer);
    OTF2_AttributeList_Delete(thread.attributes);
    return count;
}

static uint64_t run_length(const struct run *run)
{
    return (run->events + 2) * TICKS_PER_STEP;
}

static void write_clock_offsets(const struct run *run, uint32_t rank, OTF2_DefWriter *writer)
{
    int64_t length = (int64_t)run_length(run), offset = rank % 5, drift = 50;
    if (run->style == SKEWED) {
        offset = rank * INT64_C(100000000);
        drift = length / 1000000 * (rank * 37 % 100);
    }
    OTF2_DefWriter_WriteClockOffset(writer, run->start, offset, 0);
    if (run->style == SKEWED)
        OTF2_DefWriter_WriteClockOffset(writer, run->start + run_length(run) / 2,
                                        offset + drift / 2 + rank % 2 * INT64_C(3000), 0);
    OTF2_DefWriter_WriteClockOffset(writer, run->start + run_length(run), offset + drift, 0);
}

static void write_local_definitions(const struct run *run, uint32_t rank)
{
    OTF2_DefWriter *writer = OTF2_Archive_GetDefWriter(run->archive, rank);
    OTF2_IdMap *map = OTF2_IdMap_Create(OTF2_ID_MAP_DENSE, run->regions);
    for (uint32_t local = 0; local < run->regions; local++)
        OTF2_IdMap_AddIdPair(map, local, (local + rank) % run->regions);
    OTF2_DefWriter_WriteMappingTable(
        writer, run->style == CONTEXTS ? OTF2_MAPPING_CALLING_CONTEXT : OTF2_MAPPING_REGION, map);
    OTF2_IdMap_Free(map);
    write_clock_offsets(run, rank, writer);
    OTF2_Archive_CloseDefWriter(run->archive, writer);
}

PRINTF_LIKE(2) static OTF2_StringRef string(struct run *run, const char *format, ...)
{
    scoped_free char *text = TEXT_FROM_ARGUMENTS(format);
    OTF2_GlobalDefWriter_WriteString(run->definitions, run->strings, text);
    return run->strings++;
}

static void define_ranks(struct run *run, const uint64_t *counts, OTF2_StringRef empty)
{
    OTF2_GlobalDefWriter *writer = run->definitions;
    OTF2_StringRef machine = string(run, "machine"), node = string(run, "node");
    OTF2_StringRef thread = string(run, "Master thread");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, machine, machine, OTF2_UNDEFINED_UINT32);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 1, string(run, "host%u", run->number), node,
                                             0);
    scoped_array uint64_t *ranks = NULL;
    for (uint32_t rank = 0; rank < run->locations; rank++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, string(run, "MPI Rank %u", rank),
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, 1,
                                                OTF2_UNDEFINED_UINT32);
        OTF2_GlobalDefWriter_WriteLocation(writer, rank, thread, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           counts[rank], rank);
        arrput(ranks, rank);
    }
    OTF2_GlobalDefWriter_WriteGroup(writer, 0, empty, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, 0, run->locations, ranks);
    OTF2_GlobalDefWriter_WriteGroup(writer, 1, empty, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                                    0, run->locations, ranks);
    OTF2_GlobalDefWriter_WriteComm(writer, 0, string(run, "MPI_COMM_WORLD"), 1, OTF2_UNDEFINED_COMM,
                                   0);
}

/* An archive shares all but a sixteenth of its regions with the next, under other ids. */
static void define_regions(struct run *run, OTF2_StringRef empty)
{
    OTF2_StringRef file = string(run, "model.cpp");
    for (uint32_t id = 0; id < run->regions; id++) {
        uint32_t number = id + run->number * (run->regions / 16 + 1);
        OTF2_StringRef name =
            string(run, "model::stencil_%u(field const&, field&, std::size_t)", number);
        OTF2_GlobalDefWriter_WriteRegion(run->definitions, id, name, name, empty,
                                         OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER, 0, file,
                                         number, number + 20);
        if (run->style == CONTEXTS)
            OTF2_GlobalDefWriter_WriteCallingContext(run->definitions, id, id,
                                                     OTF2_UNDEFINED_UINT32, OTF2_UNDEFINED_UINT32);
    }
}

static void define_extras(struct run *run, OTF2_StringRef empty)
{
    static const char *const counters[COUNTERS] = {"PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_L1_DCM",
                                                   "PAPI_L2_DCM"};
    static const OTF2_Type types[ATTRIBUTE_COUNT] = {OTF2_TYPE_UINT64, OTF2_TYPE_DOUBLE,
                                                     OTF2_TYPE_REGION};
    for (uint32_t id = 0; run->style == METRICS && id < COUNTERS; id++)
        OTF2_GlobalDefWriter_WriteMetricMember(
            run->definitions, id, string(run, "%s", counters[id]), empty, OTF2_METRIC_TYPE_PAPI,
            OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, empty);
    if (run->style == METRICS)
        OTF2_GlobalDefWriter_WriteMetricClass(
            run->definitions, 0, COUNTERS, (uint32_t[]){0, 1, 2, 3}, OTF2_METRIC_SYNCHRONOUS_STRICT,
            OTF2_RECORDER_KIND_CPU);
    for (uint32_t id = 0; run->style == ATTRIBUTES && id < ATTRIBUTE_COUNT; id++)
        OTF2_GlobalDefWriter_WriteAttribute(run->definitions, id, string(run, "argument %u", id),
                                            empty, types[id]);
}

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                            bool final)
{
    return OTF2_FLUSH;
}

static bool write_run(struct run run, const char *directory)
{
    static const uint64_t rates[] = {1000000000, 2594109000, 1999998731};
    static const uint64_t chunk_sizes[] = {1 << 20, 4 << 20, 256 << 10};
    static const OTF2_FlushCallbacks flush_callbacks = {flush};
    uint32_t variant = run.style == MIXED ? run.number % 3 : 0;
    scoped_free char *path = text_format("%s/run%u", directory, run.number);
    run.archive = OTF2_Archive_Open(path, "traces", OTF2_FILEMODE_WRITE, chunk_sizes[variant],
                                    OTF2_CHUNK_SIZE_MIN + 10 * (uint64_t)run.regions +
                                        10 * (uint64_t)run.locations,
                                    OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(run.archive, &flush_callbacks, NULL);
    if (OTF2_Archive_SetSerialCollectiveCallbacks(run.archive) != OTF2_SUCCESS)
        return false;
    OTF2_Archive_OpenEvtFiles(run.archive);
    OTF2_Archive_OpenDefFiles(run.archive);
    scoped_free uint64_t *counts = allocate_array(uint64_t, run.locations);
    for (uint32_t rank = 0; rank < run.locations; rank++) {
        counts[rank] = write_events(&run, rank);
        write_local_definitions(&run, rank);
    }
    OTF2_Archive_CloseEvtFiles(run.archive);
    OTF2_Archive_CloseDefFiles(run.archive);

    run.definitions = OTF2_Archive_GetGlobalDefWriter(run.archive);
    OTF2_GlobalDefWriter_WriteClockProperties(
        run.definitions, rates[variant], run.start, run_length(&run),
        UINT64_C(1790000000000000000) + run.number * UINT64_C(777777));
    OTF2_StringRef empty = string(&run, "%s", "");
    define_ranks(&run, counts, empty);
    define_regions(&run, empty);
    define_extras(&run, empty);
    return OTF2_Archive_Close(run.archive) == OTF2_SUCCESS;
}

int main(int count, char **arguments)
{
    static const char *const styles[] = {"calls",      "mixed",    "metrics",
                                         "attributes", "contexts", "skewed"};
    struct run run = {0};
    while (count == 8 && run.style < COUNT_OF(styles) &&
           !text_equal(styles[run.style], arguments[7]))
        run.style++;
    if (count != 8 || run.style == COUNT_OF(styles)) {
        fputs("usage: make-workload DIR ARCHIVES LOCATIONS EVENTS REGIONS SEED STYLE\n", stderr);
        return 2;
    }
    run.locations = (uint32_t)strtoul(arguments[3], NULL, 10);
    run.events = strtoull(arguments[4], NULL, 10);
    run.regions = (uint32_t)strtoul(arguments[5], NULL, 10);
    uint64_t seed = strtoull(arguments[6], NULL, 10);
    for (; run.number < strtoul(arguments[2], NULL, 10); run.number++) {
        run.random = random_next(&seed);
        run.start = UINT64_C(5000000000000000) + random_below(&seed, UINT64_C(1) << 40);
        if (!write_run(run, arguments[1]))
            return 1;
    }
    return 0;
}
