/* Decodes XML files. The engines read bytes and ignore declarations, so the content decides: valid
 * UTF-8 is taken as such, and a declaration only settles what is not. */
#include "legacy/decode.h"

#include "support/files.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>

#define PACKED_SECTION_MARK "\x45\x4e\xa1\x62"

static const char *declared_encoding(arena *memory, const source *raw)
{
    const char *start = raw->text + strspn(raw->text, " \t\r\n");
    if (strncmp(start, "<?xml", 5) != 0)
        return nullptr;
    const char *name = strstr(arena_copy(memory, start, strcspn(start, ">")), "encoding");
    if (!name)
        return nullptr;
    name += strlen("encoding");
    name += strspn(name, " \t=\"'");
    size_t size = strcspn(name, " \t\"'?/");
    return size ? arena_copy(memory, name, size) : nullptr;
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

static span first_non_ascii(const source *file)
{
    uint32_t at = 0;
    while (at < file->size && (unsigned char)file->text[at] < 0x80)
        at++;
    return (span){file, at, at};
}

static span first_invalid(const source *file)
{
    uint32_t at = 0, code = 0;
    while (at < file->size && code != ENT_UTF8_INVALID)
        at += (uint32_t)ent_utf8_decode(file->text + at, file->size - at, &code);
    return (span){file, at - 1, at};
}

/* Takes the first encoding in which the whole file is valid. */
static const source *decode_by_guess(report *log, arena *scratch, const source *raw)
{
    static const char *const guesses[] = {"Windows-1252", "GBK", "Windows-1251", "Windows-1252"};
    for (size_t i = looks_latin(raw) ? 0 : 1; i < COUNT_OF(guesses); i++) {
        /* GB18030 extends GBK. */
        const char *encoding = strcmp(guesses[i], "GBK") == 0 ? "GB18030" : guesses[i];
        buffer text = {.memory = scratch};
        if (!transcode(encoding, "UTF-8", raw->text, raw->size, &text)) {
            report_error(log, (span){},
                         "'%s' is not UTF-8, and iconv lacks %s or the memory for it", raw->path,
                         encoding);
            return nullptr;
        }
        if (!utf8_is_valid(text.bytes, text.size))
            continue;
        const source *file = source_create(log->memory, raw->path, text.bytes, text.size);
        report_warning(log, first_non_ascii(file), "the file is not UTF-8, and was read as %s",
                       guesses[i]);
        return file;
    }
    report_error(log, first_invalid(raw),
                 "this is not valid UTF-8, GBK, Windows-1251 or Windows-1252: save the file as "
                 "UTF-8, or declare its encoding");
    return nullptr;
}

static const source *decode(report *log, arena *scratch, const char *path)
{
    buffer bytes = {.memory = scratch}, text = {.memory = scratch};
    int failure = file_read(path, SOURCE_MAX_BYTES, &bytes);
    if (failure) {
        report_error(log, (span){}, "cannot read '%s': %s", path,
                     failure == EFBIG ? "it is over the limit of 64 MiB" : strerror(failure));
        return nullptr;
    }
    if (strncmp(buffer_text(&bytes), PACKED_SECTION_MARK, 4) == 0) {
        report_error(log, (span){}, "'%s' is BigWorld's packed XML: unpack it to text first", path);
        return nullptr;
    }
    const source *raw = source_create(log->memory, path, buffer_text(&bytes), bytes.size);
    if (utf8_is_valid(raw->text, raw->size))
        return raw;

    if (strcmp(raw->encoding, "UTF-8") != 0) {
        report_error(log, first_invalid(raw), "this is not valid %s: save the file as UTF-8",
                     raw->encoding);
        return nullptr;
    }
    const char *declared = declared_encoding(log->memory, raw);
    if (declared && transcode(declared, "UTF-8", raw->text, raw->size, &text) &&
        utf8_is_valid(text.bytes, text.size))
        return source_create(log->memory, path, text.bytes, text.size);
    return decode_by_guess(log, scratch, raw);
}

const source *decode_file(report *log, const char *path)
{
    arena scratch = {};
    const source *file = decode(log, &scratch, path);
    arena_fini(&scratch);
    return file;
}
