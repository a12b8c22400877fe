/* The life of a binding. It closes with its world or its interpreter, whichever ends first, and its
 * memory stays for as long as a script holds any of its proxies. */
#include "binding.h"

static void detach(ent_attachment *attachment)
{
    ent_script_close((ent_script *)attachment);
}

ent_script *ent_script_of(const ent_world *world, const ent_language *language,
                          const void *interpreter)
{
    for (ent_attachment *each = world ? world->attachments : nullptr; each; each = each->next) {
        ent_script *script = (ent_script *)each;
        if (each->detach == detach && script->language == language &&
            script->interpreter == interpreter)
            return script;
    }
    return nullptr;
}

ent_status ent_script_vet(const ent_script_def *def, const ent_language *language,
                          const void *interpreter, const char **module)
{
    if (!def || !def->world || !def->on_error)
        return ENT_ERR_ARGUMENT;
    *module = def->module ? def->module : def->world->def.schema->name;
    if (!*module || !**module || !ent_text_is_valid(*module, strlen(*module)))
        return ENT_ERR_ARGUMENT;
    return ent_script_of(def->world, language, interpreter) ? ENT_ERR_DUPLICATE : ENT_OK;
}

void ent_script_init(ent_script *script, const ent_language *language, void *interpreter,
                     ent_allocator allocator)
{
    memset(script, 0, sizeof *script);
    script->language = language;
    script->interpreter = interpreter;
    ent_heap_init(&script->heap, &allocator);
}

void ent_script_open(ent_script *script, const ent_script_def *def)
{
    script->def = *def;
    script->def.module = nullptr;
    script->attachment = (ent_attachment){detach, def->world->attachments};
    def->world->attachments = &script->attachment;
}

void ent_script_close(ent_script *script)
{
    if (!script || !script->def.world)
        return;
    ent_attachment **link = &script->def.world->attachments;
    while (*link != &script->attachment)
        link = &(*link)->next;
    *link = script->attachment.next;
    ent_script_unregister(script);
    ent_script_forget_asks(script);
    ent_script_forget_loads(script);
    /* Freeing it reads the schema, which may not outlive the world. */
    ent_temporary_fini(&script->swap.old, &script->heap);
    script->swap.old.value = nullptr;
    script->def.world = nullptr;
    script->language->release(script);
}

void ent_script_fini(ent_script *script)
{
    ent_script_free_callbacks(script);
    ent_script_free_hearers(script);
    ENT_RELEASE(&script->heap, &script->found);
    ENT_RELEASE(&script->heap, &script->listed);
    ENT_RELEASE(&script->heap, &script->sights);
    ent_heap_fini(&script->heap);
}
