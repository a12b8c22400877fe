/* A session with the language server. The input is steps with a form feed between them, and each
 * step's first byte says what the rest is:
 *
 *     a, b  the new text of a.def or b.def; at each `|` in it, the editor asks all that it can
 *     s, x  a.def is saved with that text, or is closed
 *     q     a byte that picks a method, then its `params`, where `$` is the URI of a.def
 *     r     bytes to send as they are
 *
 * Slashes are taken out of the input, which keeps the server in the scratch folder. If the input's
 * size is odd, the editor has every capability that the server asks about. */
#include "scratch.h"

#include "lsp/server.h"
#include "support/json.h"
#include "support/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_STEPS = 8,
    MOST_CURSORS = 12,
    CURSOR_METHODS = 3,
    REQUEST_METHODS = 5
};

static const char *const methods[] = {"hover",      "completion", "definition", "documentSymbol",
                                      "formatting", "didOpen",    "didChange",  "didClose"};

static const char capabilities[] =
    "{\"capabilities\":{\"textDocument\":{\"hover\":{\"contentFormat\":[\"markdown\"]},"
    "\"documentSymbol\":{\"hierarchicalDocumentSymbolSupport\":true},"
    "\"publishDiagnostics\":{\"relatedInformation\":true}}}}";

typedef struct editor {
    arena *memory;
    const char *folder;
    buffer sent;
    int requests;
    bool is_garbled; /* a request may then get no answer */
} editor;

static void send_body(editor *self, const char *body)
{
    buffer_format(&self->sent, "Content-Length: %zu\r\n\r\n%s", strlen(body), body);
}

static void send_message(editor *self, const char *method, bool is_request, const char *params)
{
    const char *id = is_request ? arena_format(self->memory, "\"id\":%d,", ++self->requests) : "";
    send_body(self, arena_format(self->memory, "{%s\"method\":\"%s\",\"params\":%s}", id, method,
                                 params));
}

static void send_method(editor *self, size_t index, const char *params)
{
    send_message(self, arena_format(self->memory, "textDocument/%s", methods[index]),
                 index < REQUEST_METHODS, params);
}

/* `more` follows the URI in the object `textDocument`, which it closes. */
static const char *about(const editor *self, char name, const char *more)
{
    return arena_format(self->memory, "{\"textDocument\":{\"uri\":\"file://%s/%c.def\"%s}",
                        self->folder, name, more);
}

static void edit(editor *self, char name, const char *marked)
{
    buffer text = {.memory = self->memory};
    VEC(const char *) cursors = {};
    for (unsigned line = 0, column = 0; *marked; marked++) {
        if (*marked == '|') {
            VEC_PUSH(self->memory, cursors,
                     arena_format(self->memory, "},\"position\":{\"line\":%u,\"character\":%u}",
                                  line, column));
            continue;
        }
        buffer_add_char(&text, *marked);
        line += *marked == '\n';
        column = *marked == '\n' ? 0 : column + 1;
    }
    const char *quoted = json_finish(self->memory, cJSON_CreateString(buffer_text(&text)));
    send_method(self, REQUEST_METHODS,
                about(self, name, arena_format(self->memory, ",\"text\":%s}", quoted)));
    for (size_t i = 0; i < cursors.count && i < MOST_CURSORS; i++)
        for (size_t method = 0; method < CURSOR_METHODS; method++)
            send_method(self, method, about(self, name, cursors.items[i]));
    for (size_t method = CURSOR_METHODS; method < REQUEST_METHODS; method++)
        send_method(self, method, about(self, name, "}"));
}

static void ask_freely(editor *self, const char *text)
{
    buffer params = {.memory = self->memory};
    for (const char *at = text + 1; *at; at++) {
        if (*at == '$')
            buffer_format(&params, "file://%s/a.def", self->folder);
        else
            buffer_add_char(&params, *at);
    }
    cJSON *tree = cJSON_ParseWithOpts(buffer_text(&params), nullptr, true);
    self->is_garbled |= !tree;
    cJSON_Delete(tree);
    send_method(self, (unsigned char)*text % COUNT_OF(methods), buffer_text(&params));
}

static void take_step(editor *self, fuzz_bytes step)
{
    char kind = (char)fuzz_take_byte(&step);
    char *text = arena_copy(self->memory, step.data, step.size);
    for (char *slash = text; (slash = strchr(slash, '/')) != nullptr;)
        *slash = '_';
    if (kind == 's') {
        scratch_write(self->memory, "a.def", fuzz_text(text));
        send_message(self, "textDocument/didSave", false, about(self, 'a', "}"));
    } else if (kind == 'x') {
        send_message(self, "textDocument/didClose", false, about(self, 'a', "}"));
    } else if (kind == 'q' && *text) {
        ask_freely(self, text);
    } else if (kind == 'r') {
        buffer_add(&self->sent, text);
        self->is_garbled = true;
    } else {
        edit(self, kind == 'b' ? 'b' : 'a', text);
    }
}

static const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static double line_of(const cJSON *position)
{
    return cJSON_GetNumberValue(member(position, "line"));
}

static bool is_in_order(const cJSON *first, const cJSON *second)
{
    return line_of(first) < line_of(second) ||
           (line_of(first) == line_of(second) &&
            cJSON_GetNumberValue(member(first, "character")) <=
                cJSON_GetNumberValue(member(second, "character")));
}

/* Each runs forwards, a completion's is on one line, and a symbol's holds its name. */
static void require_sound_ranges(const cJSON *node)
{
    const cJSON *range = member(node, "range"), *name = member(node, "selectionRange");
    const cJSON *start = member(range, "start"), *end = member(range, "end");
    REQUIRE(!range || is_in_order(start, end));
    REQUIRE(!node->string || strcmp(node->string, "textEdit") != 0 ||
            line_of(start) == line_of(end));
    REQUIRE(!name ||
            (is_in_order(start, member(name, "start")) && is_in_order(member(name, "end"), end)));
    for (const cJSON *each = node->child; each; each = each->next)
        require_sound_ranges(each);
}

/* All of it is framed JSON, and each request has one answer, in order. */
static void require_answers(const editor *self, fuzz_bytes output)
{
    int answers = 0;
    while (output.size) {
        const char *header = (const char *)fuzz_take_until(&output, "\r\n\r\n").data;
        size_t size = strtoul(header + strlen("Content-Length:"), nullptr, 10);
        fuzz_bytes body = fuzz_take(&output, size);
        cJSON *message = cJSON_ParseWithLength((const char *)body.data, body.size);
        REQUIRE(message && body.size == size);
        const cJSON *id = cJSON_GetObjectItem(message, "id");
        if (!self->is_garbled) {
            REQUIRE(!id || id->valueint == ++answers);
            require_sound_ranges(message);
        }
        cJSON_Delete(message);
    }
    REQUIRE(self->is_garbled || answers == self->requests);
}

static bool run(arena *memory, fuzz_bytes input)
{
    editor self = {memory, scratch_folder(), .sent.memory = memory};
    send_message(&self, "initialize", true, input.size % 2 ? capabilities : "{}");
    for (int i = 0; i < MOST_STEPS && input.size; i++)
        take_step(&self, fuzz_take_until(&input, "\f"));
    send_message(&self, "shutdown", true, "null");

    int session = open(scratch_write(memory, "session", fuzz_buffer(&self.sent)), O_RDONLY);
    REQUIRE(session > STDIN_FILENO && dup2(session, STDIN_FILENO) >= 0 && close(session) == 0);
    diagnostics errors;
    diag_init(&errors, memory);
    fuzz_stream stream;
    bool is_shut_down = lsp_serve(&(lsp_settings){}, fuzz_stream_open(&stream), &errors);
    fuzz_bytes output = fuzz_stream_close(&stream, memory);
    REQUIRE(is_shut_down || self.is_garbled);
    REQUIRE(utf8_is_valid((const char *)output.data, output.size) || self.is_garbled ||
            !utf8_is_valid(self.sent.bytes, self.sent.size));
    require_answers(&self, output);
    return is_shut_down;
}

static void seed(fuzz_seeds *seeds)
{
    static const char *const sessions[] = {
        "a@const N| = 3\n@alias T| = li|st<u8, |N>\n@enum E| { |x, y }\n## é😀\n"
        "@struct S { |e: |E = E.|y, t: T = [|N] @|was(u) }\n@variant V { n, s|: S }\n"
        "@entity A { v: V = |s(|e=x) }",
        "a@levels L| { ne|ar(radius=5) }\n@component C| @all_clients { h|p: u8 @detail(|near) }\n"
        "@entity A @levels(|L) { |C(|hp=1), l|: C, @method m|(a: ref<|A>) @|cell }\n"
        "@entity B(|A) { l.|hp = 2 }",
        "a@component C { hp: u8 } @component D(C) { |hp = 2 } @entity A { s: D }\f"
        "a@component C { hp: u8 } @component D(|C) { | } @entity A { s: D(|, s.| @| }",
        "s@import 'b.def' @entity A { C }\fb@component |C { x: |Gone }\f"
        "a@import 'b.|def' @entity A { |C } @alias Gone = u8\fx",
        "a@entity A {}\fq0{\"textDocument\":{\"uri\":\"$\"},"
        "\"position\":{\"line\":-1,\"character\":1e9}}\f"
        "q6{\"textDocument\":{\"uri\":\"$%41\"},\"contentChanges\":[{\"text\":\"@|\\u00e9\"}]}",
        "rcontent-length: 24\r\nX: y\r\n\r\n{\"id\":\"x\",\"result\":null}",
    };
    for (size_t i = 0; i < COUNT_OF(sessions); i++)
        fuzz_add_seed(seeds, fuzz_text(sessions[i]));
}

const fuzz_target lsp_target = {"lsp", run, seed};
