/* Reads what holds no other value: numbers, vectors, enums, refs, text and bytes. */
#include "reader.h"
#include "text/number.h"
#include "writer.h"

#include <float.h>

/* A number's text, or a string's content, and its place. */
typedef struct token {
    const char *chars;
    size_t size;
    uint32_t at;
} token;

static token token_of(const ent_json_reader *in, const cJSON *node)
{
    uint32_t at = ent_json_at(node);
    if (cJSON_IsString(node))
        return (token){node->valuestring, strlen(node->valuestring), at};
    return (token){in->text + at, ent_json_token_length(in, at), at};
}

static bool is_number(token text)
{
    return text.size && ent_number_length(text.chars, text.size) == text.size;
}

static ent_status out_of_range(ent_json_reader *in, token text, const char *min, const char *max)
{
    ent_json_fail(in, text.at, ENT_ERR_RANGE, "%.*s is out of range", (int)text.size, text.chars);
    return ent_json_suggest(in, "use %s to %s", min, max);
}

/* ---- Numbers ---- */

static ent_status read_integer(ent_json_reader *in, token text, const ent_type *type, void *value)
{
    bool is_signed = ent_kind_is_signed(type->kind), is_negative;
    uint64_t max = UINT64_MAX >> (64 - type->size * 8 + is_signed), min = is_signed ? ~max : 0;
    uint64_t magnitude;
    ent_status status = ent_parse_integer(text.chars, text.size, &is_negative, &magnitude);
    if (status == ENT_ERR_MALFORMED) {
        ent_json_fail(in, text.at, status, "%.*s is not a whole number", (int)text.size,
                      text.chars);
        return ent_json_suggest(in, "round it");
    }
    ent_scalar_store(value, is_negative ? 0 - magnitude : magnitude, type->size);
    if (!status && magnitude <= (is_negative ? 0 - min : max) && ent_scalar_is_valid(type, value))
        return ENT_OK;

    char low[ENT_NUMBER_TEXT_BYTES], high[ENT_NUMBER_TEXT_BYTES];
    bool is_ranged = type->flags & ENT_TYPE_RANGED;
    ent_format_integer(low, is_ranged ? type->min.u : min, is_signed);
    ent_format_integer(high, is_ranged ? type->max.u : max, is_signed);
    return out_of_range(in, text, low, high);
}

/* Tools whose numbers are doubles keep a 64-bit integer in a string. */
static ent_status read_whole(ent_json_reader *in, const cJSON *node, const ent_type *type,
                             void *value)
{
    token text = token_of(in, node);
    if (cJSON_IsNumber(node) || (type->size == 8 && cJSON_IsString(node) && is_number(text)))
        return read_integer(in, text, type, value);
    return ent_json_expected(in, node, "a whole number", "7, without quotes");
}

static void format_bound(char *out, double bound, uint32_t width)
{
    float narrow = width == 4 ? (float)bound : 0;
    uint64_t bits = width == 4 ? ent_scalar_load(&narrow, 4) : ent_scalar_load(&bound, 8);
    ent_format_float(out, bits, width);
}

static ent_status read_lane(ent_json_reader *in, const cJSON *node, const ent_type *type,
                            void *value, uint32_t lane)
{
    uint32_t width = ent_type_lane_size(type);
    uint64_t bits = 0;
    token text = token_of(in, node);
    bool fits = true, is_ranged = type->flags & ENT_TYPE_RANGED;
    if (cJSON_IsNumber(node))
        fits = ent_parse_float(text.chars, text.size, width, &bits);
    else if (!cJSON_IsString(node) || !ent_parse_float_word(text.chars, width, &bits))
        return ent_json_expected(in, node, "a number",
                                 "1.5 without quotes, or \"inf\", \"-inf\" or \"nan\"");
    ent_scalar_store((uint8_t *)value + (size_t)lane * width, bits, width);

    double number = ent_lane_load(type, value, lane), most = width == 4 ? FLT_MAX : DBL_MAX;
    if (fits && (!is_ranged || (number >= type->min.f && number <= type->max.f)))
        return ENT_OK;
    char low[ENT_NUMBER_TEXT_BYTES], high[ENT_NUMBER_TEXT_BYTES];
    format_bound(low, is_ranged ? type->min.f : -most, width);
    format_bound(high, is_ranged ? type->max.f : most, width);
    return out_of_range(in, text, low, high);
}

static ent_status read_lanes(ent_json_reader *in, const cJSON *array, const ent_type *type,
                             void *value, uint32_t first, uint32_t count)
{
    char example[96] = "[0";
    if (!cJSON_IsArray(array) || (uint32_t)cJSON_GetArraySize(array) != count) {
        for (uint32_t i = 1; i < count && i < 16; i++)
            memcpy(example + (size_t)3 * i - 1, i + 1 < count ? ", 0," : ", 0]", 5);
        if (!cJSON_IsArray(array))
            return ent_json_expected(in, array, "an array of numbers", example);
        ent_json_fail(in, ent_json_at(array), ENT_ERR_MALFORMED, "expected %u numbers, found %d",
                      (unsigned)count, cJSON_GetArraySize(array));
        return ent_json_suggest(in, "write it like %s", example);
    }
    ent_status status = ENT_OK;
    for (const cJSON *lane = array->child; lane && !status; lane = lane->next)
        status = read_lane(in, lane, type, value, first++);
    return status;
}

/* A matrix may come as an array for each run of 3 or 4. */
static ent_status read_vector(ent_json_reader *in, const cJSON *node, const ent_type *type,
                              void *value)
{
    uint32_t side = type->count == 9 ? 3 : type->count == 16 ? 4 : 0, first = 0;
    if (!cJSON_IsArray(node) || !cJSON_IsArray(node->child) ||
        (uint32_t)cJSON_GetArraySize(node) != side)
        return read_lanes(in, node, type, value, 0, type->count);
    ent_status status = ENT_OK;
    for (const cJSON *run = node->child; run && !status; run = run->next, first += side)
        status = read_lanes(in, run, type, value, first, side);
    return status;
}

/* ---- Names ---- */

static ent_status read_enum(ent_json_reader *in, token name, const ent_type *type, void *value)
{
    const ent_member *member = ent_json_find_member(&in->names, type, name.chars, 0);
    if (member) {
        ent_scalar_store(value, member->value.u, type->size);
        return ENT_OK;
    }
    ent_json_guess guess = {.wanted = name.chars};
    ent_json_offer_members(in, &guess, type);
    return ent_json_unknown(in, name.at, type->name, "member", &guess);
}

static ent_status read_ref(ent_json_reader *in, const cJSON *node, const ent_type *type,
                           void *value)
{
    const ent_json_refs *refs = &in->options.refs;
    token text = token_of(in, node);
    if (cJSON_IsNull(node) || (cJSON_IsNumber(node) && text.size == 1 && text.chars[0] == '0'))
        return ENT_OK;
    if (!refs->id_of)
        return read_whole(in, node, type, value);
    if (!cJSON_IsString(node))
        return ent_json_expected(in, node, "what the ref points to", "\"/a/b\", or null for none");

    in->ref_at = text.at;
    ent_status status = refs->id_of(refs->context, type, text.chars, value, &in->error);
    if (!status)
        return ENT_OK;
    if (!*in->error.message)
        return ent_json_fail(in, text.at, status, "'%s': %s", text.chars, ent_status_text(status));
    ent_json_locate(in, text.at, &in->error);
    return in->error.status = status;
}

/* ---- Text and bytes ---- */

static ent_status build_string(ent_json_reader *in, uint32_t at, const ent_type *type, void *value,
                               const void *data, size_t size)
{
    if (size <= ent_type_bound(type))
        return ent_string_build(&in->heap, type, value, ent_bytes_of(data, size));
    ent_json_fail(in, at, ENT_ERR_TOO_LONG, "%zu bytes are too many", size);
    return ent_json_suggest(in, "shorten it to %u", (unsigned)ent_type_bound(type));
}

/* Returns the size, or SIZE_MAX if it is not base64. The padding may be missing. */
static size_t decode_base64(token text, uint8_t *out)
{
    size_t size = 0, end = text.size;
    uint32_t held = 0, held_bits = 0;
    while (end && text.size % 4 == 0 && text.size - end < 2 && text.chars[end - 1] == '=')
        end--;
    for (size_t i = 0; i < end; i++) {
        const char *digits = ENT_BASE64_DIGITS, *digit = strchr(digits, text.chars[i]);
        if (!digit)
            return SIZE_MAX;
        held = held << 6 | (uint32_t)(digit - digits);
        held_bits += 6;
        if (held_bits >= 8) {
            held_bits -= 8;
            out[size++] = (uint8_t)(held >> held_bits);
        }
    }
    return held_bits == 6 || held & ((1u << held_bits) - 1) ? SIZE_MAX : size;
}

static ent_status read_bytes(ent_json_reader *in, const cJSON *node, const ent_type *type,
                             void *value)
{
    token text = token_of(in, node);
    uint8_t *data = ent_heap_take(&in->heap, text.size);
    if (!data)
        return ENT_ERR_MEMORY;
    size_t size = cJSON_IsString(node) ? decode_base64(text, data) : SIZE_MAX;
    ent_status status = size == SIZE_MAX ? ent_json_expected(in, node, "base64", "\"AQID\"")
                                         : build_string(in, text.at, type, value, data, size);
    ent_heap_give(&in->heap, data, text.size);
    return status;
}

static ent_status read_string(ent_json_reader *in, token text, const ent_type *type, void *value)
{
    if (type->kind == ENT_KIND_ENUM)
        return read_enum(in, text, type, value);
    return build_string(in, text.at, type, value, text.chars, text.size);
}

ent_status ent_json_read_key(ent_json_reader *in, const cJSON *node, const ent_type *type,
                             void *value)
{
    token key = {node->string, strlen(node->string), ent_json_key_at(node)};
    if (!ent_kind_is_integer(type->kind))
        return read_string(in, key, type, value);
    if (is_number(key))
        return read_integer(in, key, type, value);
    ent_json_fail(in, key.at, ENT_ERR_MALFORMED, "the key '%s' is not a number", key.chars);
    return ent_json_suggest(in, "write it like \"7\"");
}

ent_status ent_json_read_scalar(ent_json_reader *in, const cJSON *node, const ent_type *type,
                                void *value)
{
    char example[96];
    switch (type->kind) {
    case ENT_KIND_BOOL:
        *(bool *)value = cJSON_IsTrue(node);
        return cJSON_IsBool(node) ? ENT_OK : ent_json_expected(in, node, "a bool", "true or false");
    case ENT_KIND_F32:
    case ENT_KIND_F64:
        return read_lane(in, node, type, value, 0);
    case ENT_KIND_VECTOR:
        return read_vector(in, node, type, value);
    case ENT_KIND_REF:
        return read_ref(in, node, type, value);
    case ENT_KIND_BYTES:
        return read_bytes(in, node, type, value);
    case ENT_KIND_ENUM:
    case ENT_KIND_STR:
        if (cJSON_IsString(node))
            return read_string(in, token_of(in, node), type, value);
        ent_json_print(example, sizeof example, "\"%s\"",
                       type->members ? type->members[0].name : "text");
        return ent_json_expected(in, node, type->members ? "a member's name" : "text", example);
    default:
        return read_whole(in, node, type, value);
    }
}
