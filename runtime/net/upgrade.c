/* See upgrade.h, and section 4.2 of RFC 6455. */
#include "upgrade.h"

#include <http_parser.h>
#include <nettle/base64.h>
#include <nettle/sha1.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    KEY_CHARS = 24
};

typedef struct text {
    const char *chars;
    size_t size;
} text;

/* The request is in one piece, so each name and each value comes whole. */
typedef struct request {
    text name;
    text upgrade, key, version, origin;
    bool is_whole;
} request;

static bool is(text given, const char *word)
{
    return given.size == strlen(word) && strncasecmp(given.chars, word, given.size) == 0;
}

static int on_name(http_parser *parser, const char *chars, size_t size)
{
    ((request *)parser->data)->name = (text){chars, size};
    return 0;
}

/* None of these may come twice. */
static int on_value(http_parser *parser, const char *chars, size_t size)
{
    request *self = parser->data;
    text *value = is(self->name, "Upgrade")                 ? &self->upgrade
                  : is(self->name, "Sec-WebSocket-Key")     ? &self->key
                  : is(self->name, "Sec-WebSocket-Version") ? &self->version
                  : is(self->name, "Origin")                ? &self->origin
                                                            : &(text){};
    bool is_repeated = value->chars != nullptr;
    while (size && (chars[size - 1] == ' ' || chars[size - 1] == '\t'))
        size--;
    *value = (text){chars, size};
    return is_repeated;
}

static int on_end(http_parser *parser)
{
    ((request *)parser->data)->is_whole = true;
    return 0;
}

static bool is_local(text origin)
{
    struct http_parser_url url;
    http_parser_url_init(&url);
    if (http_parser_parse_url(origin.chars, origin.size, 0, &url) ||
        !(url.field_set & 1 << UF_HOST))
        return false;
    text host = {origin.chars + url.field_data[UF_HOST].off, url.field_data[UF_HOST].len};
    return is(host, "localhost") || is(host, "127.0.0.1") || is(host, "::1");
}

/* Only a browser sends one, and any other client could send what it liked. */
static bool is_allowed(text origin, const char *const *origins)
{
    if (!origin.chars || !origins)
        return !origin.chars || is_local(origin);
    while (*origins && strcmp(*origins, "*") != 0 && !is(origin, *origins))
        origins++;
    return *origins != nullptr;
}

static ent_upgrade refuse(char *answer, const char *status, const char *cause)
{
    snprintf(answer, ENT_MOST_ANSWER_BYTES,
             "HTTP/1.1 %s\r\nConnection: close\r\nSec-WebSocket-Version: 13\r\n"
             "Content-Type: text/plain\r\nContent-Length: %zu\r\n\r\n%s\n",
             status, strlen(cause) + 1, cause);
    return ENT_UPGRADE_REFUSED;
}

static ent_upgrade accept_key(char *answer, text key)
{
    static const char salt[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    uint8_t digest[SHA1_DIGEST_SIZE];
    char proof[BASE64_ENCODE_RAW_LENGTH(SHA1_DIGEST_SIZE) + 1] = "";
    struct sha1_ctx hash;
    sha1_init(&hash);
    sha1_update(&hash, key.size, (const uint8_t *)key.chars);
    sha1_update(&hash, sizeof salt - 1, (const uint8_t *)salt);
    sha1_digest(&hash, sizeof digest, digest);
    base64_encode_raw(proof, sizeof digest, digest);
    snprintf(answer, ENT_MOST_ANSWER_BYTES,
             "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
             "Sec-WebSocket-Accept: %s\r\n\r\n",
             proof);
    return ENT_UPGRADE_ACCEPTED;
}

ent_upgrade ent_upgrade_judge(const char *bytes, size_t size, const char *const *origins,
                              char answer[ENT_MOST_ANSWER_BYTES])
{
    static const http_parser_settings settings = {
        .on_header_field = on_name, .on_header_value = on_value, .on_headers_complete = on_end};
    request self = {};
    http_parser parser;
    http_parser_init(&parser, HTTP_REQUEST);
    parser.data = &self;
    size_t read = size ? http_parser_execute(&parser, &settings, bytes, size) : 0;
    if (parser.http_errno != HPE_OK)
        return refuse(answer, "400 Bad Request", "That is not a request of HTTP.");
    if (!self.is_whole)
        return size < ENT_MOST_REQUEST_BYTES ? ENT_UPGRADE_UNFINISHED
                                             : refuse(answer, "431 Request Header Fields Too Large",
                                                      "The request is too long.");
    if (parser.method != HTTP_GET || !parser.upgrade || !is(self.upgrade, "websocket") ||
        !is(self.version, "13"))
        return refuse(answer, "426 Upgrade Required", "This port serves only WebSocket.");
    if (self.key.size != KEY_CHARS || read != size)
        return refuse(answer, "400 Bad Request",
                      "The key is wrong, or data came before the answer.");
    if (!is_allowed(self.origin, origins))
        return refuse(answer, "403 Forbidden",
                      "The page's origin is not among the host's origins.");
    return accept_key(answer, self.key);
}
