/* UTF-8 as RFC 3629 has it: no overlong form, no surrogate, and nothing past U+10FFFF. */
#include "utf8.h"

#include "words.h"

size_t ent_utf8_decode(const void *text, size_t size, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = text;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    *code = bytes[0] < 0x80 ? bytes[0] : ENT_UTF8_INVALID;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > size)
        return 1;
    uint32_t value = bytes[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (bytes[i] & 0x3fu);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 1;
    *code = value;
    return length;
}

size_t ent_utf8_prefix(const char *text, size_t size, size_t most)
{
    if (size <= most)
        return size;
    while (most && ((uint8_t)text[most] & 0xc0) == 0x80)
        most--;
    return most;
}

/* Whether eight bytes are all ASCII, and none is a NUL. */
static bool is_plain_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return !((word | (word - ENT_LOW_BITS)) & ENT_TOP_BITS);
}

bool ent_text_is_valid(const void *text, size_t size)
{
    const uint8_t *bytes = text;
    for (size_t i = 0; i < size;) {
        while (size - i > 8 && is_plain_word(bytes + i))
            i += 8;
        if (size - i <= 8 && size >= 8 && is_plain_word(bytes + size - 8))
            return true;
        uint32_t code = bytes[i];
        i += code < 0x80 ? 1 : ent_utf8_decode(bytes + i, size - i, &code);
        if (!code || code == ENT_UTF8_INVALID)
            return false;
    }
    return true;
}
