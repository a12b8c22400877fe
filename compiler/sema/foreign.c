/* The tables of foreign names. Advice that is one word is offered as a replacement. */
#include "sema/foreign.h"

#include <ctype.h>
#include <string.h>

typedef struct foreign_names {
    const char *names; /* in lower case, with spaces around each */
    const char *advice;
} foreign_names;

static const foreign_names types[] = {
    {" string unicode text fstring ftext fname stringname varchar ", "str"},
    {" boolean ", "bool"},
    {" sbyte int8 int8t s8 ", "i8"},
    {" short int16 int16t s16 ", "i16"},
    {" integer int32 int32t s32 sint32 ", "i32"},
    {" long int64 int64t s64 sint64 isize bigint ", "i64"},
    {" byte uchar uint8 uint8t ", "u8"},
    {" ushort word uint16 uint16t ", "u16"},
    {" uint unsigned dword uint32 uint32t ", "u32"},
    {" ulong uint64 uint64t usize sizet ", "u64"},
    {" single float32 ", "f32"},
    {" double float64 ", "f64"},
    {" half f16 float16 ", "write f32; @range with @quantize makes it smaller on the wire"},
    {" number num numeric real decimal ",
     "write i32 for a whole number, or f32 for one with a fraction"},
    {" char wchar wchart ", "write str<4> for one letter, or u8 for a byte"},
    {" fvector point position fintvector ", "write vec3, or vec2 for a plane"},
    {" quaternion fquat frotator rotation ", "quat"},
    {" matrix4 matrix4x4 float4x4 mat4x4 fmatrix ", "mat4"},
    {" matrix3 matrix3x3 float3x3 mat3x3 basis ", "mat3"},
    {" color colour color32 fcolor flinearcolor ",
     "write u32 for a colour such as 0xff8800ff, or vec4"},
    {" blob buffer bytearray packedbytearray ", "bytes"},
    {" vector vec tarray arraylist arrayschema sequence seq slice synclist networklist tuple ",
     "list"},
    {" set hashset tset setschema ", "there are no sets: write list<T>, or map<T, bool>"},
    {" dict dictionary hashmap hashtable tmap record table mapschema unorderedmap ", "map"},
    {" option nullable maybe toptional ", "optional"},
    {" entity entityid gameobject actor aactor node networkidentity mailbox entitycall ",
     "a field that names an entity is a ref, or a ref<Entity>"},
    {" any object variant dynamic python json fixeddict ",
     "every field has one type: declare a @struct, or a @variant for one of several"},
    {" datetime date time timestamp timespan duration ", "write u64, and count seconds or ticks"},
    {" guid uuid ", "write array<u8, 16>, or str<36>"},
};

#define AUDIENCES "write @all_clients for every player in view, or @own_client for the owner alone"

static const foreign_names on_fields[] = {
    {" sync synced syncvar synchronized replicated replicate replicatedusing networked net network "
     "networkvariable ghostfield public shared broadcast visible clients all everyone type ",
     AUDIENCES},
    {" owner owneronly own self local ", "@own_client"},
    {" others skipowner ", "@other_clients"},
    {" private server serveronly secret protected internal nosync ",
     "remove it: no client sees a field unless it says so"},
    {" save saved savegame persist stored store db database serialize serializefield ",
     "@persistent"},
    {" transient temp temporary ", "remove it: a field is saved only if it is @persistent"},
    {" min max minimum maximum between limit bounds clampmin clampmax exportrange ",
     "write @range(min, max)"},
    {" maxlength length size capacity ", "a bound is part of the type: str<20>, list<T, 8>"},
    {" default value initial ", "a default follows the type: hp: i32 = 100"},
    {" interpolate interpolated smooth smoothed lerp ", "@volatile"},
    {" lod detaillevel ", "@detail"},
    {" precision step compress ", "@quantize"},
    {" key primarykey identifier ", "@unique"},
    {" formerlyserializedas renamed oldname ", "@was"},
    {" tooltip doc description ", "document it with a line that starts with ##"},
};

static const foreign_names on_methods[] = {
    {" server serverrpc command cmd ",
     "write @cell @exposed, or @base @exposed, for a method that the owner's client calls"},
    {" clientrpc targetrpc multicast netmulticast ", "@client"},
    {" rpc remote sync public networked ",
     "write @cell @exposed for a method that clients call, or @client for one that runs on them"},
    {" reliable ", "remove it: a call is reliable unless it is @unreliable"},
};

static bool advise(diagnostic *entry, const char *name, const foreign_names *table, size_t count)
{
    buffer key = {.memory = entry->memory};
    buffer_add_char(&key, ' ');
    for (; *name; name++)
        buffer_repeat(&key, (char)tolower((unsigned char)*name), *name != '_');
    buffer_add_char(&key, ' ');
    for (size_t i = 0; i < count; i++) {
        if (!strstr(table[i].names, key.bytes))
            continue;
        if (strchr(table[i].advice, ' '))
            diag_help(entry, "%s", table[i].advice);
        else
            diag_suggest(entry, table[i].advice);
        return true;
    }
    return false;
}

/* float3, Vector2i, dvec4, FVector2D and their kin: a word, a count of lanes and perhaps a letter.
 */
static bool advise_on_vector(diagnostic *entry, const char *name)
{
    size_t stem = strcspn(name, "0123456789");
    char lanes = name[stem];
    if (lanes < '2' || lanes > '4' || isdigit((unsigned char)name[stem + 1]))
        return false;
    char *word = arena_format(entry->memory, " %.*s ", (int)stem, name);
    for (char *at = word; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    const char *item = strstr(" int uint ivec uvec ", word) || tolower(name[stem + 1]) == 'i'
                           ? "i32"
                       : strstr(" double dvec ", word) ? "f64"
                                                       : nullptr;
    if (!item && !strstr(" float half vec vector fvector point ", word))
        return false;
    if (item)
        diag_help(entry, "write array<%s, %c>; or vec%c, whose numbers are f32", item, lanes,
                  lanes);
    else
        diag_suggest(entry, arena_format(entry->memory, "vec%c", lanes));
    return true;
}

bool advise_on_foreign_type(diagnostic *entry, const char *name)
{
    return advise(entry, name, types, COUNT_OF(types)) || advise_on_vector(entry, name);
}

bool advise_on_foreign_attribute(diagnostic *entry, const char *name, bool is_on_method)
{
    if (is_on_method)
        return advise(entry, name + 1, on_methods, COUNT_OF(on_methods));
    return advise(entry, name + 1, on_fields, COUNT_OF(on_fields));
}
