/* The session: its phases, and which function answers each message. Edits are only noted; the
 * schema is compiled when the client pauses or asks, so fast typing costs one run. */
#include "lsp/server.h"

#include "lsp/features.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMS = -32602,
    NOT_INITIALIZED = -32002,
    SYNC_WHOLE_TEXT = 1
};

typedef struct server {
    lsp_channel channel;
    lsp_workspace space;
    lsp_published published;
    lsp_editor editor;
    bool is_initialized, is_shut_down, has_exited;
} server;

static const struct {
    const char *method, *capability;
    lsp_feature *answer;
} features[] = {
    {"textDocument/completion", nullptr, lsp_complete},
    {"textDocument/definition", "definitionProvider", lsp_define},
    {"textDocument/documentSymbol", "documentSymbolProvider", lsp_outline},
    {"textDocument/formatting", "documentFormattingProvider", lsp_format},
    {"textDocument/hover", "hoverProvider", lsp_hover},
};

static const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static const char *text_at(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(member(object, key));
}

static void respond(server *s, const cJSON *id, const char *key, cJSON *value)
{
    cJSON *message = json_new_object();
    json_add(message, "id", id ? cJSON_Duplicate(id, true) : cJSON_CreateNull());
    json_add(message, key, value ? value : cJSON_CreateNull());
    channel_send(&s->channel, message);
}

static void refuse(server *s, const cJSON *id, int code, const char *reason)
{
    cJSON *error = json_new_object();
    json_add(error, "code", cJSON_CreateNumber(code));
    json_add_text(error, "message", reason);
    respond(s, id, "error", error);
}

static void catch_up(server *s)
{
    if (!s->space.is_stale)
        return;
    workspace_refresh(&s->space);
    lsp_publish(&s->space, s->editor, &s->channel, &s->published);
}

static lsp_editor editor_of(const cJSON *params)
{
    const cJSON *can = member(member(params, "capabilities"), "textDocument"), *format;
    const cJSON *symbols = member(can, "documentSymbol"), *completion = member(can, "completion");
    lsp_editor editor = {
        .nests_symbols = cJSON_IsTrue(member(symbols, "hierarchicalDocumentSymbolSupport")),
        .shows_related_places =
            cJSON_IsTrue(member(member(can, "publishDiagnostics"), "relatedInformation")),
        .has_later_symbol_icons = member(member(symbols, "symbolKind"), "valueSet"),
        .has_later_completion_icons = member(member(completion, "completionItemKind"), "valueSet"),
    };
    cJSON_ArrayForEach(format, member(member(can, "hover"), "contentFormat"))
    {
        const char *kind = cJSON_IsString(format) ? format->valuestring : "";
        editor.shows_markdown = strcmp(kind, "markdown") == 0;
        if (editor.shows_markdown || strcmp(kind, "plaintext") == 0)
            break; /* they are in the order that it prefers */
    }
    return editor;
}

static cJSON *introduction()
{
    cJSON *result = json_new_object(), *info = json_add_object(result, "serverInfo");
    json_add_text(info, "name", "entdef");
    json_add_text(info, "version", ENTDEF_VERSION);
    cJSON *capabilities = json_add_object(result, "capabilities");
    cJSON *sync = json_add_object(capabilities, "textDocumentSync");
    json_add_bool(sync, "openClose", true);
    json_add_count(sync, "change", SYNC_WHOLE_TEXT);
    json_add_bool(sync, "save", true);
    static const char *const triggers[] = {"@", ".", "(", "<"};
    json_add(json_add_object(capabilities, "completionProvider"), "triggerCharacters",
             cJSON_CreateStringArray(triggers, COUNT_OF(triggers)));
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i].capability)
            json_add_bool(capabilities, features[i].capability, true);
    return result;
}

/* A file that the editor has not opened is open for the one question, and gets no diagnostics. */
static void answer(server *s, arena *memory, const cJSON *id, lsp_feature *feature,
                   const cJSON *params)
{
    const char *uri = text_at(member(params, "textDocument"), "uri");
    bool is_open = uri && workspace_select(&s->space, uri);
    if (!is_open && !(uri && workspace_open_saved(&s->space, uri))) {
        refuse(s, id, INVALID_PARAMS, "the request names no open document, and no file");
        return;
    }
    if (is_open)
        catch_up(s);
    else
        workspace_refresh(&s->space);
    lsp_question question = {memory, s->editor, &s->space, workspace_select(&s->space, uri),
                             params};
    respond(s, id, "result", question.document->tree ? feature(&question) : nullptr);
    if (!is_open)
        workspace_close(&s->space, uri);
}

static lsp_feature *feature_for(const char *method)
{
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (strcmp(features[i].method, method) == 0)
            return features[i].answer;
    return nullptr;
}

static void take_request(server *s, arena *memory, const cJSON *id, const char *method,
                         const cJSON *params)
{
    catch_up(s);
    if (s->is_shut_down) {
        refuse(s, id, INVALID_REQUEST, "the server has shut down");
    } else if (strcmp(method, "initialize") == 0 && s->is_initialized) {
        refuse(s, id, INVALID_REQUEST, "'initialize' may be sent only once");
    } else if (strcmp(method, "initialize") == 0) {
        s->is_initialized = true;
        s->editor = editor_of(params);
        respond(s, id, "result", introduction());
    } else if (!s->is_initialized) {
        refuse(s, id, NOT_INITIALIZED, "the first request must be 'initialize'");
    } else if (strcmp(method, "shutdown") == 0) {
        s->is_shut_down = true;
        respond(s, id, "result", nullptr);
    } else if (!feature_for(method)) {
        refuse(s, id, METHOD_NOT_FOUND, "entdef does not have this method");
    } else {
        answer(s, memory, id, feature_for(method), params);
    }
}

static void take_notification(server *s, const char *method, const cJSON *params)
{
    const cJSON *document = member(params, "textDocument"), *change;
    const char *uri = text_at(document, "uri"), *text = text_at(document, "text");
    cJSON_ArrayForEach(change, member(params, "contentChanges")) text = text_at(change, "text");
    s->has_exited = strcmp(method, "exit") == 0;
    if (!s->is_initialized || s->is_shut_down)
        return;
    if (strcmp(method, "textDocument/didOpen") == 0 ||
        strcmp(method, "textDocument/didChange") == 0) {
        if (uri && text)
            workspace_set_text(&s->space, uri, text);
    } else if (strcmp(method, "textDocument/didClose") == 0) {
        if (uri)
            workspace_close(&s->space, uri);
    } else if (strcmp(method, "textDocument/didSave") == 0 ||
               strcmp(method, "workspace/didChangeWatchedFiles") == 0) {
        workspace_note_saved(&s->space);
    }
}

/* The code of the \u escape there, or -1. */
static long escaped_code(const char *at)
{
    char digits[5] = "";
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    for (size_t i = 0; i < 4; i++)
        if (!isxdigit((unsigned char)(digits[i] = at[2 + i])))
            return -1;
    return strtol(digits, nullptr, 16);
}

/* An editor's text may hold a NUL, at which cJSON would cut it short, or half a surrogate pair, for
 * which it would refuse the message. Each becomes a byte that is no character, and as wide. */
static char *without_bad_escapes(char *text)
{
    char *out = text;
    for (const char *at = text; *at;) {
        long code = escaped_code(at);
        bool is_pair = code >> 10 == 0x36 && escaped_code(at + 6) >> 10 == 0x37;
        if (code == 0 || (code >> 11 == 0x1b && !is_pair)) {
            *out++ = '\xff';
            at += 6;
            continue;
        }
        for (int size = is_pair ? 12 : at[0] == '\\' && at[1] ? 2 : 1; size; size--)
            *out++ = *at++;
    }
    *out = '\0';
    return text;
}

static void take_message(server *s, const buffer *body)
{
    cJSON *message = json_parse(without_bad_escapes(body->bytes), nullptr);
    const cJSON *id = member(message, "id"), *params = member(message, "params");
    const char *method = text_at(message, "method");
    if (!message)
        refuse(s, nullptr, PARSE_ERROR, "the message is not JSON");
    else if (method && id && !cJSON_IsNumber(id) && !cJSON_IsString(id))
        refuse(s, nullptr, INVALID_REQUEST, "an id is a number or a string");
    else if (method && id)
        take_request(s, body->memory, id, method, params);
    else if (method)
        take_notification(s, method, params);
    else if (!member(message, "result") && !member(message, "error"))
        refuse(s, id, INVALID_REQUEST, "the message has no method");
    cJSON_Delete(message);
}

bool lsp_serve(const lsp_settings *settings, FILE *out, diagnostics *errors)
{
    server *s = ARENA_NEW(errors->memory, server);
    s->channel.input = STDIN_FILENO;
    s->channel.out = out;
    s->space.settings = settings;
    for (bool is_open = true; is_open && !s->has_exited && !ferror(out);) {
        arena scratch = {};
        buffer body = {.memory = &scratch};
        is_open = channel_read(&s->channel, &body, errors);
        if (is_open)
            take_message(s, &body);
        if (!is_open || channel_is_idle(&s->channel))
            catch_up(s);
        arena_fini(&scratch);
    }
    workspace_fini(&s->space);
    arena_fini(&s->published.memory);
    return s->is_shut_down;
}
