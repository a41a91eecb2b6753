#include <stdio.h>

#include "base/file.h"
#include "otf2/libotf2.h"
#include "otf2/record_file.h"

static OTF2_CallbackCode receive_definition(void *set, const struct definition *definition)
{
    definitions_append(set, definition);
    return OTF2_CALLBACK_SUCCESS;
}

#include "definition_callbacks.h"

/* libotf2 trusts what it reads: it misses a short file, skips unknown records and believes counts.
 * So each file's framing is checked first. These are the kind bytes that the checks need. */
enum { FIRST_KIND = 5, UNUSED_KIND = 9, GROUP_KIND = 18, LAST_KIND = 43, LAST_MARKER_KIND = 6 };

static struct weave_error *unknown_kind(const char *family, uint8_t kind)
{
    return error_new(WEAVE_INVALID,
                     "unknown %s kind %u: the file is corrupt, or of an OTF2 version after 3.0",
                     family, kind);
}

static struct weave_error *check_definition(void *context, uint8_t kind, struct cursor *body)
{
    if (kind < FIRST_KIND || kind == UNUSED_KIND || kind > LAST_KIND)
        return unknown_kind("definition", kind);
    if (kind == GROUP_KIND) {
        take_packed(body, 4); /* id */
        take_packed(body, 4); /* name */
        take_byte(body);      /* type */
        for (uint64_t members = take_packed(body, 4); members && !cursor_failed(body); members--)
            take_packed(body, 8);
    }
    return NULL;
}

static struct weave_error *check_marker(void *context, uint8_t kind, struct cursor *body)
{
    return kind < FIRST_KIND || kind > LAST_MARKER_KIND ? unknown_kind("marker", kind) : NULL;
}

static struct weave_error *check_anchor(const char *path)
{
    scoped_file struct file file = {0};
    TRY(file_open(&file, path));
    uint8_t head[8] = {0};
    size_t size = MIN(sizeof head, (size_t)file.status.st_size);
    TRY(file_read_at(&file, head, size, 0));
    if (!is_anchor(head, size))
        return error_new(WEAVE_INVALID, "%s: not an OTF2 anchor file", path);
    if (!text_ends_with(path, ".otf2"))
        return error_new(WEAVE_INVALID, "%s: the name of an anchor file must end in .otf2", path);
    return NULL;
}

static void take_finding(struct finding **findings, const char *value)
{
    char *rest, kind[64];
    int detail = 0;
    uint64_t count = strtoull(value, &rest, 10);
    if (sscanf(rest, " %63s %n", kind, &detail) == 1)
        findings_add(findings, kind, count, "%s", rest + detail);
}

static struct weave_error *read_properties(OTF2_Reader *reader, struct anchor *anchor,
                                           struct finding **findings)
{
    uint32_t count = 0;
    scoped_free char **names = NULL;
    TRY(libotf2_error(OTF2_Reader_GetPropertyNames(reader, &count, &names)));
    for (uint32_t i = 0; i < count; i++) {
        scoped_free char *value = NULL;
        TRY(libotf2_error(OTF2_Reader_GetProperty(reader, names[i], &value)));
        if (text_starts_with(names[i], FINDING_PROPERTY_PREFIX))
            take_finding(findings, value);
        else
            anchor_add_property(anchor, names[i], value);
    }
    return NULL;
}

static struct weave_error *read_anchor(OTF2_Reader *reader, struct anchor *anchor,
                                       struct finding **findings)
{
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_UNDEFINED;
    OTF2_Compression compression = OTF2_COMPRESSION_UNDEFINED;
    OTF2_Reader_GetFileSubstrate(reader, &substrate);
    OTF2_Reader_GetCompression(reader, &compression);
    if (substrate != OTF2_SUBSTRATE_POSIX || compression != OTF2_COMPRESSION_NONE)
        return error_new(WEAVE_INVALID, "the archive is %s; only plain POSIX files can be read",
                         substrate == OTF2_SUBSTRATE_SION   ? "on the SION substrate"
                         : substrate == OTF2_SUBSTRATE_NONE ? "on the NONE substrate"
                                                            : "compressed with zlib");
    uint8_t major = 0, minor = 0, bugfix = 0;
    OTF2_Reader_GetVersion(reader, &major, &minor, &bugfix);
    anchor->version = text_format("%u.%u.%u", major, minor, bugfix);
    OTF2_Reader_GetChunkSize(reader, &anchor->event_chunk_size, &anchor->definition_chunk_size);
    TRY(libotf2_error(OTF2_Reader_GetCreator(reader, &anchor->creator)));
    TRY(libotf2_error(OTF2_Reader_GetDescription(reader, &anchor->description)));
    TRY(libotf2_error(OTF2_Reader_GetMachineName(reader, &anchor->machine)));

    uint32_t snapshots = 0, thumbnails = 0;
    OTF2_Reader_GetNumberOfSnapshots(reader, &snapshots);
    OTF2_Reader_GetNumberOfThumbnails(reader, &thumbnails);
    findings_add(findings, "snapshots", snapshots, "left out; otf2-snapshots makes them anew");
    findings_add(findings, "thumbnails", thumbnails, "left out; otf2-snapshots makes them anew");
    return read_properties(reader, anchor, findings);
}

static struct weave_error *read_definitions(OTF2_Reader *reader, struct definitions *set)
{
    OTF2_GlobalDefReader *file = OTF2_Reader_GetGlobalDefReader(reader);
    if (!file)
        return libotf2_error(OTF2_ERROR_INVALID);
    OTF2_GlobalDefReaderCallbacks *callbacks = new_globaldef_callbacks();
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, file, callbacks, set);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    uint64_t count = 0;
    struct weave_error *error =
        libotf2_error(OTF2_Reader_ReadAllGlobalDefinitions(reader, file, &count));
    return error_wrap(error, "definition %" PRIu64, count + 1);
}

static struct weave_error *read_markers(OTF2_Reader *reader, struct definitions *set)
{
    OTF2_MarkerReader *file = OTF2_Reader_GetMarkerReader(reader);
    if (!file)
        return libotf2_error(OTF2_ERROR_INVALID);
    OTF2_MarkerReaderCallbacks *callbacks = new_marker_callbacks();
    OTF2_Reader_RegisterMarkerCallbacks(reader, file, callbacks, set);
    OTF2_MarkerReaderCallbacks_Delete(callbacks);
    uint64_t count = 0;
    struct weave_error *error = libotf2_error(OTF2_Reader_ReadAllMarkers(reader, file, &count));
    return error_wrap(error, "marker %" PRIu64, count + 1);
}

static void reader_close(OTF2_Reader **reader)
{
    if (*reader)
        OTF2_Reader_Close(*reader);
}

struct weave_error *archive_read(const char *path, struct anchor *anchor,
                                 struct definitions *definitions, struct finding **findings)
{
    TRY(check_anchor(path));
    scoped_libotf2_capture struct libotf2_capture capture = {0};
    libotf2_capture_begin(&capture);
    scoped(reader_close) OTF2_Reader *reader = OTF2_Reader_Open(path);
    if (!reader)
        return error_wrap(libotf2_error(OTF2_ERROR_INVALID), "%s: unreadable anchor file", path);
    TRY(error_wrap(read_anchor(reader, anchor, findings), "%s", path));
    TRY(error_wrap(libotf2_error(OTF2_Reader_SetSerialCollectiveCallbacks(reader)), "%s", path));

    uint64_t chunk_size = anchor->definition_chunk_size;
    scoped_free char *definition_path = archive_path(path, ".def");
    TRY(record_file_read(definition_path, chunk_size, check_definition, NULL, NULL));
    TRY(error_wrap(read_definitions(reader, definitions), "%s", definition_path));

    scoped_free char *marker_path = archive_path(path, ".marker");
    if (!path_exists(marker_path))
        return NULL;
    TRY(record_file_read(marker_path, chunk_size, check_marker, NULL, NULL));
    return error_wrap(read_markers(reader, definitions), "%s", marker_path);
}
