#include "stages/extract/formats/archive/com.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "stages/extract/source.h"

static const char *const folders[] = {"/usr/lib/7zip", "/usr/lib/p7zip"};

ComGuid ds_com_guid(ComInterface interface)
{
    return (ComGuid){0x23170F69, 0x40C1, 0x278A, {0, 0, 0, interface >> 8, 0, interface & 0xFF, 0, 0}};
}

/* A BSTR comes from malloc(), with its size in bytes before it. */
guint32 *ds_com_string_new(const char *utf8)
{
    g_autofree char *valid = g_utf8_make_valid(utf8, -1);
    glong length;
    g_autofree gunichar2 *units = g_utf8_to_utf16(valid, -1, NULL, &length, NULL);
    guint32 *block = g_new(guint32, length + 2);
    block[0] = length * sizeof *block;
    for (glong i = 0; i <= length; i++)
        block[i + 1] = units[i];
    return block + 1;
}

char *ds_com_take_string(ComValue *value)
{
    if (value->type != COM_STRING || !value->string)
        return NULL;
    GString *utf8 = g_string_new(NULL);
    for (const guint32 *at = value->string; *at; at++) {
        gunichar character = *at;
        if (character >> 10 == 0xD800 >> 10 && at[1] >> 10 == 0xDC00 >> 10)
            character = 0x10000 + ((character & 0x3FF) << 10 | (*++at & 0x3FF));
        g_string_append_unichar(utf8, g_unichar_validate(character) ? character : 0xFFFD);
    }
    g_free(value->string - 1);
    value->type = COM_EMPTY;
    return g_string_free(utf8, FALSE);
}

guint32 ds_com_uncounted(ComObject *self)
{
    return 1;
}

ComResult ds_com_query_nothing(ComObject *self, const ComGuid *interface, ComObject **found)
{
    *found = NULL;
    return COM_NO_INTERFACE;
}

/* RAR's codecs are not free, so they come in a library of their own, which 7z.so knows only as an ICompressCodecsInfo.
 */
typedef struct {
    ComObject object;
    ComResult (*count)(guint32 *count);
    ComResult (*property)(guint32 index, guint32 property, ComValue *value);
    ComResult (*create_decoder)(guint32 index, const ComGuid *interface, void **decoder);
} Codecs;

static ComResult count_codecs(Codecs *self, guint32 *count)
{
    return self->count(count);
}

static ComResult codec_property(Codecs *self, guint32 index, guint32 property, ComValue *value)
{
    return self->property(index, property, value);
}

static ComResult create_decoder(Codecs *self, guint32 index, const ComGuid *interface, void **decoder)
{
    return self->create_decoder(index, interface, decoder);
}

static void *open_library(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void add_rar_codecs(void *library, const char *folder)
{
    static const struct {
        ComUnknown unknown;
        __typeof__(&count_codecs) count;
        __typeof__(&codec_property) property;
        __typeof__(&create_decoder) create_decoder;
    } methods = {
        {ds_com_query_nothing, ds_com_uncounted, ds_com_uncounted}, count_codecs, codec_property, create_decoder};
    void *rar = open_library(folder, "Codecs/Rar.so");
    ComResult (*set_codecs)(Codecs *) = dlsym(library, "SetCodecs");
    if (!rar || !set_codecs)
        return;
    /* 7z.so keeps it until the process ends. */
    static Codecs codecs;
    codecs = (Codecs){{&methods.unknown},
                      dlsym(rar, "GetNumberOfMethods"),
                      dlsym(rar, "GetMethodProperty"),
                      dlsym(rar, "CreateDecoder")};
    if (codecs.count && codecs.property && codecs.create_decoder)
        set_codecs(&codecs);
}

/* Before version 23, or when built so, every table of methods has a destructor in it. */
static gboolean has_our_interface(void *library)
{
    enum {
        INTERFACE_TYPE = 0
    };
    ComResult (*module_property)(guint32, ComValue *) = dlsym(library, "GetModuleProp");
    ComValue value = {0};
    return module_property && module_property(INTERFACE_TYPE, &value) == COM_OK && value.type == COM_UINT32 &&
           value.number32 == 0;
}

static gpointer find_create_object(gpointer unused)
{
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        void *library = open_library(folders[i], "7z.so");
        if (library && has_our_interface(library)) {
            add_rar_codecs(library, folders[i]);
            return dlsym(library, "CreateObject");
        }
    }
    return NULL;
}

static void use_one_thread(ComObject *archive)
{
    typedef struct {
        ComUnknown unknown;
        ComResult (*set)(ComObject *self, const wchar_t *const *names, const ComValue *values, guint32 count);
    } SetProperties;
    static const wchar_t *const names[] = {L"mt", L"mtf"};
    static const ComValue values[] = {{COM_UINT32, .number32 = 1}, {COM_BOOL}};
    ComGuid interface = ds_com_guid(COM_ISET_PROPERTIES);
    ComObject *settings = NULL;
    if (archive->methods->query(archive, &interface, &settings) == COM_OK) {
        ((const SetProperties *)settings->methods)->set(settings, names, values, G_N_ELEMENTS(names));
        settings->methods->unref(settings);
    }
}

ComObject *ds_com_new_archive(guint8 handler)
{
    static GOnce once = G_ONCE_INIT;
    ComResult (*create)(const ComGuid *, const ComGuid *, ComObject **) = g_once(&once, find_create_object, NULL);
    ComGuid class = {0x23170F69, 0x40C1, 0x278A, {0x10, 0, 0, 1, 0x10, handler, 0, 0}};
    ComGuid interface = ds_com_guid(COM_IIN_ARCHIVE);
    ComObject *archive = NULL;
    if (!create || create(&class, &interface, &archive) != COM_OK)
        return NULL;
    use_one_thread(archive);
    return archive;
}

typedef struct {
    ComObject object;
    guint32 references;
    DsSource *source;
    guint64 offset;
} InStream;

static guint32 ref_stream(ComObject *object)
{
    return ++((InStream *)object)->references;
}

static guint32 unref_stream(ComObject *object)
{
    InStream *self = (InStream *)object;
    if (--self->references)
        return self->references;
    ds_source_unref(self->source);
    g_free(self);
    return 0;
}

static ComResult query_stream(ComObject *object, const ComGuid *interface, ComObject **found)
{
    ComGuid known[] = {ds_com_guid(COM_IIN_STREAM), ds_com_guid(COM_ISEQUENTIAL_IN_STREAM)};
    if (memcmp(interface, &known[0], sizeof *known) != 0 && memcmp(interface, &known[1], sizeof *known) != 0)
        return ds_com_query_nothing(object, interface, found);
    ref_stream(*found = object);
    return COM_OK;
}

static ComResult read_stream(InStream *self, void *buffer, guint32 size, guint32 *done)
{
    gsize got = ds_source_read(self->source, buffer, size, self->offset);
    self->offset += got;
    if (done)
        *done = got;
    return COM_OK;
}

static ComResult seek_stream(InStream *self, gint64 offset, guint32 origin, guint64 *position)
{
    guint64 target = offset + (origin == SEEK_CUR ? self->offset : origin == SEEK_END ? self->source->size : 0);
    if (target > G_MAXINT64)
        return COM_INVALID_ARGUMENT;
    self->offset = target;
    if (position)
        *position = target;
    return COM_OK;
}

ComObject *ds_com_new_stream(DsSource *source)
{
    static const struct {
        ComUnknown unknown;
        __typeof__(&read_stream) read;
        __typeof__(&seek_stream) seek;
    } methods = {{query_stream, ref_stream, unref_stream}, read_stream, seek_stream};
    InStream *self = g_new(InStream, 1);
    *self = (InStream){{&methods.unknown}, 1, source};
    return &self->object;
}
