/* The baseline: a plain loop over libotf2, in one thread.
 *
 *     libotf2-loop read ANCHOR...        reads every event
 *     libotf2-loop OUTPUT ANCHOR...      also gives each new ids and a new time, and writes it
 *
 * It knows only the event kinds of the workloads, and it unifies and writes no definitions. */
#include <otf2/otf2.h>
#include <stdio.h>

#include "base/text.h"

struct loop {
    OTF2_Archive *output; /* NULL when only reading. */
    OTF2_EvtWriter *writer;
    uint64_t *locations, written_locations;
    uint32_t *new_ids; /* By region, or calling context. */
    uint64_t shift;
};

#define EVENT                                                                                      \
    OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *context,              \
        OTF2_AttributeList *attributes
#define FORWARD(kind, ...)                                                                         \
    struct loop *loop = context;                                                                   \
    if (loop->writer)                                                                              \
        OTF2_EvtWriter_##kind(loop->writer, attributes, time + loop->shift, __VA_ARGS__);          \
    return OTF2_CALLBACK_SUCCESS

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef region)
{
    FORWARD(Enter, loop->new_ids[region]);
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef region)
{
    FORWARD(Leave, loop->new_ids[region]);
}

static OTF2_CallbackCode on_context_enter(EVENT, OTF2_CallingContextRef entered, uint32_t distance)
{
    FORWARD(CallingContextEnter, loop->new_ids[entered], distance);
}

static OTF2_CallbackCode on_context_leave(EVENT, OTF2_CallingContextRef left)
{
    FORWARD(CallingContextLeave, loop->new_ids[left]);
}

static OTF2_CallbackCode on_send(EVENT, uint32_t peer, OTF2_CommRef comm, uint32_t tag,
                                 uint64_t bytes)
{
    FORWARD(MpiSend, peer, comm, tag, bytes);
}

static OTF2_CallbackCode on_receive(EVENT, uint32_t peer, OTF2_CommRef comm, uint32_t tag,
                                    uint64_t bytes)
{
    FORWARD(MpiRecv, peer, comm, tag, bytes);
}

static OTF2_CallbackCode on_metric(EVENT, OTF2_MetricRef metric, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *values)
{
    FORWARD(Metric, metric, count, types, values);
}

static OTF2_CallbackCode on_location(void *context, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    arrput(((struct loop *)context)->locations, id);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *context, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t begin_line,
                                   uint32_t end_line)
{
    arrput(((struct loop *)context)->new_ids, begin_line);
    return OTF2_CALLBACK_SUCCESS;
}

static void read_definitions(OTF2_Reader *reader, struct loop *loop)
{
    OTF2_GlobalDefReader *file = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, file, callbacks, loop);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    OTF2_Reader_ReadAllGlobalDefinitions(reader, file, &(uint64_t){0});
}

static uint64_t pass_location(OTF2_Reader *reader, struct loop *loop, uint64_t location)
{
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location);
    OTF2_DefReader *local = OTF2_Reader_GetDefReader(reader, location);
    OTF2_Reader_ReadAllLocalDefinitions(reader, local, &(uint64_t){0});
    OTF2_Reader_CloseDefReader(reader, local);

    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_context_leave);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_receive);
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_metric);
    OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, loop);
    OTF2_EvtReaderCallbacks_Delete(callbacks);

    if (loop->output)
        loop->writer = OTF2_Archive_GetEvtWriter(loop->output, loop->written_locations++);
    uint64_t count = 0;
    OTF2_Reader_ReadAllLocalEvents(reader, events, &count);
    OTF2_Reader_CloseEvtReader(reader, events);
    if (loop->output)
        OTF2_Archive_CloseEvtWriter(loop->output, loop->writer);
    return count;
}

static uint64_t pass_archive(const char *anchor, struct loop *loop)
{
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    if (!reader)
        exit(1);
    OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    read_definitions(reader, loop);
    for_each (location, loop->locations)
        OTF2_Reader_SelectLocation(reader, *location);
    OTF2_Reader_OpenDefFiles(reader);
    OTF2_Reader_OpenEvtFiles(reader);
    uint64_t count = 0;
    for_each (location, loop->locations)
        count += pass_location(reader, loop, *location);
    OTF2_Reader_Close(reader);
    arrfree(loop->locations);
    arrfree(loop->new_ids);
    return count;
}

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                            bool final)
{
    return OTF2_FLUSH;
}

int main(int count, char **arguments)
{
    static const OTF2_FlushCallbacks flush_callbacks = {flush};
    struct loop loop = {0};
    if (count > 1 && !text_equal(arguments[1], "read")) {
        loop.output =
            OTF2_Archive_Open(arguments[1], "traces", OTF2_FILEMODE_WRITE, 1 << 20,
                              OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
        OTF2_Archive_SetFlushCallbacks(loop.output, &flush_callbacks, NULL);
        OTF2_Archive_SetSerialCollectiveCallbacks(loop.output);
        OTF2_Archive_OpenEvtFiles(loop.output);
    }
    uint64_t events = 0;
    for (int i = 2; i < count; i++, loop.shift += 1000)
        events += pass_archive(arguments[i], &loop);
    printf("%" PRIu64 " events\n", events);
    return loop.output && OTF2_Archive_Close(loop.output) != OTF2_SUCCESS;
}
