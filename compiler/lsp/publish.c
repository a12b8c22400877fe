/* Sends diagnostics. A file that is in several schemas gets those of one: its own, if it is open.
 */
#include "lsp/features.h"

#include "lsp/places.h"
#include "support/files.h"

#include <string.h>

typedef struct file_diagnostics {
    const char *uri;
    const lsp_schema *schema;
    cJSON *diagnostics;
} file_diagnostics;

typedef struct publisher {
    arena *memory;
    const lsp_workspace *space;
    lsp_editor editor;
    VEC(file_diagnostics *) files;
    map by_uri;
} publisher;

static file_diagnostics *news_of(publisher *p, const char *uri, const lsp_schema *schema)
{
    file_diagnostics *news = map_get(&p->by_uri, uri);
    if (news)
        return news;
    news = ARENA_NEW(p->memory, file_diagnostics);
    *news = (file_diagnostics){arena_copy(p->memory, uri, strlen(uri)), schema, json_new_array()};
    map_add(&p->by_uri, news->uri, news);
    VEC_PUSH(p->memory, p->files, news);
    return news;
}

static void add_diagnostic(const publisher *p, cJSON *object, const diagnostic *entry, span where)
{
    buffer message = {.memory = p->memory};
    buffer_add(&message, entry->message);
    cJSON *related = json_add_array(object, "relatedInformation");
    for (size_t i = 0; i < entry->remarks.count; i++) {
        const diag_remark *remark = &entry->remarks.items[i];
        if (!remark->where.file) {
            buffer_format(&message, "\n%s", remark->message);
            continue;
        }
        if (!p->editor.shows_related_places) {
            buffer_format(&message, "\n%s:%u: %s", path_name(remark->where.file->path),
                          source_locate(remark->where.file, remark->where.start).line,
                          remark->message);
            continue;
        }
        cJSON *note = json_add_object(related, nullptr),
              *location = json_add_object(note, "location");
        json_add_text(note, "message", remark->message);
        json_add_text(location, "uri", workspace_uri_of(p->space, p->memory, remark->where.file));
        place_add_range(location, "range", remark->where);
    }
    place_add_range(object, "range", where);
    json_add_count(object, "severity", entry->severity + 1u);
    json_add_text(object, "source", "entdef");
    json_add_text(object, "message", buffer_text(&message));
    if (entry->name)
        json_add_text(object, "code", entry->name);
}

/* A diagnostic with no place goes at the top of the document. */
static void gather(publisher *p, const lsp_document *document)
{
    const diagnostics *errors = &document->schema->latest->errors;
    span top = {source_create(p->memory, document->path, "", 0), 0, 0};
    for (size_t i = 0; i < errors->kept.count; i++) {
        const diagnostic *entry = errors->kept.items[i];
        span where = entry->where.file ? entry->where : top;
        file_diagnostics *news =
            news_of(p, workspace_uri_of(p->space, p->memory, where.file), document->schema);
        if (news->schema == document->schema)
            add_diagnostic(p, json_add_object(news->diagnostics, nullptr), entry, where);
    }
}

static void send_news(lsp_channel *channel, const file_diagnostics *news)
{
    cJSON *message = json_new_object(), *params = json_add_object(message, "params");
    json_add_text(message, "method", "textDocument/publishDiagnostics");
    json_add_text(params, "uri", news->uri);
    json_add(params, "diagnostics", news->diagnostics);
    channel_send(channel, message);
}

void lsp_publish(const lsp_workspace *space, lsp_editor editor, lsp_channel *channel,
                 lsp_published *published)
{
    arena scratch = {};
    publisher p = {&scratch, space, editor, .by_uri.memory = &scratch};
    map gathered = {.memory = &scratch};
    for (const lsp_document *each = space->documents; each; each = each->next)
        news_of(&p, each->uri, each->schema);
    for (const lsp_document *each = space->documents; each; each = each->next)
        if (!map_add(&gathered, each->schema->root, each))
            gather(&p, each);
    for (size_t i = 0; i < published->uris.count; i++)
        news_of(&p, published->uris.items[i], nullptr);

    arena_fini(&published->memory);
    *published = (lsp_published){};
    /* What is cleared goes first. It may be a file that has since been opened, under a URI that the
     * editor spells differently and takes to be the same. */
    for (size_t i = p.files.count; i-- > 0;) {
        const file_diagnostics *news = p.files.items[i];
        if (news->diagnostics->child)
            VEC_PUSH(&published->memory, published->uris,
                     arena_copy(&published->memory, news->uri, strlen(news->uri)));
        send_news(channel, news);
    }
    arena_fini(&scratch);
}
