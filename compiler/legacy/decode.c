/* Decodes XML files. The engines read bytes and ignore declarations, so the content decides: valid
 * UTF-8 is taken as such, and a declaration only settles what is not. */
#include "legacy/decode.h"

#include "support/files.h"
#include "support/text.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#define PACKED_SECTION_MARK "\x45\x4e\xa1\x62"

/* Two-byte sequences occur by chance in GBK, so only a longer one proves a line to be UTF-8. */
static bool is_surely_utf8(const char *line, size_t size)
{
    bool is_ascii = true, has_long_sequence = false;
    for (size_t i = 0; i < size; i++) {
        is_ascii &= (unsigned char)line[i] < 0x80;
        has_long_sequence |= (unsigned char)line[i] >= 0xe0;
    }
    return is_ascii || (has_long_sequence && utf8_is_valid(line, size));
}

static bool convert_line(iconv_t converter, const char *line, size_t size, buffer *text)
{
    char *in = (char *)line;
    while (size) {
        char chunk[1024], *out = chunk;
        size_t room = sizeof chunk;
        if (iconv(converter, &in, &size, &out, &room) == (size_t)-1 && errno != E2BIG)
            return false;
        buffer_add_bytes(text, chunk, sizeof chunk - room);
    }
    return true;
}

typedef enum conversion {
    CONVERTED,
    NOT_IN_THAT_ENCODING,
    NO_CONVERTER
} conversion;

/* Line by line, since a file that two editors have saved can mix encodings. */
static conversion convert(const source *raw, const char *encoding, buffer *text)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1 && errno == ENOMEM)
        arena_exhausted();
    if ((intptr_t)converter == -1)
        return NO_CONVERTER;
    bool is_good = true;
    buffer_truncate(text, 0);
    buffer_reserve(text, raw->size + raw->size / 2);
    for (size_t at = 0, size; is_good && at < raw->size; at += size) {
        const char *line = raw->text + at, *end = memchr(line, '\n', raw->size - at);
        size = end ? (size_t)(end - line) + 1 : raw->size - at;
        if (is_surely_utf8(line, size))
            buffer_add_bytes(text, line, size);
        else
            is_good = convert_line(converter, line, size, text);
    }
    iconv_close(converter);
    return is_good && utf8_is_valid(buffer_text(text), text->size) ? CONVERTED
                                                                   : NOT_IN_THAT_ENCODING;
}

static const char *declared_encoding(arena *memory, const source *raw)
{
    const char *start = raw->text + strspn(raw->text, " \t\r\n");
    if (strncmp(start, "<?xml", 5) != 0)
        return NULL;
    const char *name = strstr(arena_copy(memory, start, strcspn(start, ">")), "encoding");
    if (!name)
        return NULL;
    name += strlen("encoding");
    name += strspn(name, " \t=\"'");
    size_t size = strcspn(name, " \t\"'?/");
    return size ? arena_copy(memory, name, size) : NULL;
}

/* Accented Latin letters stand alone among ASCII ones; Chinese and Cyrillic come in runs. */
static bool looks_latin(const source *raw)
{
    size_t alone = 0, in_runs = 0;
    for (size_t at = 0; at < raw->size; at++) {
        size_t run = 0;
        for (; (unsigned char)raw->text[at] >= 0x80; at++)
            run++;
        alone += run == 1;
        in_runs += run > 1;
    }
    return alone > in_runs;
}

/* Returns the encoding's name, or NULL after an error. A guess that cannot be tried is one, as the
 * next would garble the text. The last resort keeps what is UTF-8 and marks the rest. */
static const char *convert_by_guess(report *log, const source *raw, buffer *text)
{
    static const struct {
        const char *encoding, *name;
    } guesses[] = {
        {"WINDOWS-1252", "Windows-1252"}, {"GB18030", "GBK"}, {"WINDOWS-1251", "Windows-1251"}};
    for (size_t i = looks_latin(raw) ? 0 : 1; i < COUNT_OF(guesses); i++) {
        conversion outcome = convert(raw, guesses[i].encoding, text);
        if (outcome == CONVERTED)
            return guesses[i].name;
        if (outcome == NO_CONVERTER) {
            report_error(log, (span){0},
                         "'%s' is not UTF-8, and iconv lacks %s or the memory for it", raw->path,
                         guesses[i].encoding);
            return NULL;
        }
    }
    buffer_truncate(text, 0);
    for (size_t at = 0; at < raw->size;) {
        uint32_t code;
        at += utf8_decode(raw->text + at, raw->size - at, &code);
        utf8_encode(text, code == UTF8_INVALID ? 0xfffd : code);
    }
    return "UTF-8 with the invalid bytes replaced";
}

static span first_non_ascii(const source *file)
{
    uint32_t at = 0;
    while (at < file->size && (unsigned char)file->text[at] < 0x80)
        at++;
    return (span){file, at, at};
}

static const source *decode(report *log, arena *scratch, const char *path)
{
    buffer bytes = {.memory = scratch}, text = {.memory = scratch};
    int failure = file_read(path, SOURCE_MAX_BYTES, &bytes);
    if (failure) {
        report_error(log, (span){0}, "cannot read '%s': %s", path,
                     failure == EFBIG ? "it is over the limit of 64 MiB" : strerror(failure));
        return NULL;
    }
    if (strncmp(buffer_text(&bytes), PACKED_SECTION_MARK, 4) == 0) {
        report_error(log, (span){0}, "'%s' is BigWorld's packed XML: unpack it to text first",
                     path);
        return NULL;
    }
    const source *raw = source_create(log->memory, path, buffer_text(&bytes), bytes.size);
    if (utf8_is_valid(raw->text, raw->size))
        return raw;

    const char *declared = declared_encoding(log->memory, raw), *guess = NULL;
    if (!declared || convert(raw, declared, &text) != CONVERTED) {
        guess = convert_by_guess(log, raw, &text);
        if (!guess)
            return NULL;
    }
    const source *file = source_create(log->memory, path, buffer_text(&text), text.size);
    if (guess)
        report_warning(log, first_non_ascii(file), "the file is not UTF-8, and was read as %s",
                       guess);
    return file;
}

const source *decode_file(report *log, const char *path)
{
    arena scratch = {0};
    const source *file = decode(log, &scratch, path);
    arena_fini(&scratch);
    return file;
}
