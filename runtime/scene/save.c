/* Writes a scene in normal form: a node before those below it, and names in the order of bytes. */
#include "tree.h"
#include "json/reader.h"
#include "json/writer.h"

#include <stdlib.h>

typedef struct saver {
    const ent_scene *scene;
    ent_json_writer out;
    ent_json_error error;
    const ent_node *node; /* the one being written */
    ent_heap heap;
    ENT_ARRAY(const ent_node *) sorted; /* the children of each node on the way down */
} saver;

static ent_status path_of(void *context, const ent_type *type, ent_id id, const char **name)
{
    saver *save = context;
    ent_json_error *error = &save->error;
    const ent_node *node = ent_scene_find_id(save->scene, id);
    const ent_entity *entity =
        node ? ent_node_entity(node) : ent_world_find(save->scene->def.world, id);
    *name = ent_node_path(node);
    if (node ? ent_ref_accepts(type, entity) : !entity)
        return ENT_OK;

    ent_json_print(error->path, sizeof error->path, "%s: %s", save->node->path,
                   save->out.property->name);
    if (node) {
        ent_json_print(error->message, sizeof error->message,
                       "this ref<%s> points to '%s', which has the type %s", type->name, node->path,
                       entity->type->name);
        return error->status = ENT_ERR_RANGE;
    }
    ent_json_print(error->message, sizeof error->message, "the %s that this points to has no path",
                   entity->type->name);
    ent_json_print(error->suggestion, sizeof error->suggestion,
                   "give it one with ent_node_set_entity");
    return error->status = ENT_ERR_NOT_FOUND;
}

/* Leaves the writer where the values go. */
static void begin_record(saver *save, const char *type)
{
    ent_json_writer *out = &save->out;
    ent_json_next(out);
    ent_json_begin(out, '{');
    ent_json_key(out, "entity");
    ent_json_put_string(out, save->node->path, save->node->size);
    ent_json_key(out, "type");
    ent_json_put_string(out, type, strlen(type));
    ent_json_key(out, "serialized");
}

/* The entity's instance that an attachment with no block stands for, or NULL. */
static const ent_instance *instance_apart(const ent_entity *entity, const ent_node_block *each)
{
    const ent_instance *rival = nullptr, *instance = nullptr;
    if (entity)
        instance = ent_layout_instance_for(entity->type->layout, each->kind->component, &rival);
    return rival ? nullptr : instance;
}

static void put_entity(saver *save, const ent_entity *entity)
{
    uint64_t apart[ENT_MAX_MASK_WORDS] = {};
    for (const ent_node_block *each = save->node->attachments; each; each = each->next) {
        const ent_instance *instance = instance_apart(entity, each);
        if (instance)
            ent_mask_add(apart, (uint32_t)(instance - entity->type->layout->instances));
    }
    begin_record(save, entity->type->name);
    ent_json_put_entity(&save->out, entity, apart);
    ent_json_end(&save->out, '}');
}

static void put_attachment(saver *save, const ent_entity *entity, const ent_node_block *each)
{
    const ent_entity *block = ent_node_block_memory(save->scene, each);
    const ent_instance *instance =
        block ? block->type->layout->instances : instance_apart(entity, each);
    if (!instance)
        return;
    begin_record(save, each->kind->name);
    if (block && each->kind->variant) {
        save->out.property = block->type->layout->properties;
        ent_json_put_value(&save->out, each->kind->variant, ent_get(block, save->out.property));
    } else {
        ent_json_put_instance(&save->out, block ? block : entity, instance);
    }
    ent_json_end(&save->out, '}');
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(ent_node_name(*(const ent_node *const *)a),
                  ent_node_name(*(const ent_node *const *)b));
}

static void put_node(saver *save, const ent_node *node)
{
    const ent_entity *entity = ent_node_entity(node);
    save->node = node;
    if (entity)
        put_entity(save, entity);
    for (const ent_node_block *each = node->attachments; each; each = each->next)
        put_attachment(save, entity, each);

    uint32_t first = save->sorted.count;
    for (const ent_node *child = node->first_child; child && !save->out.status;
         child = child->next) {
        if (ENT_RESERVE_MORE(&save->heap, &save->sorted, 1))
            save->sorted.items[save->sorted.count++] = child;
        else
            save->out.status = ENT_ERR_MEMORY;
    }
    if (save->sorted.count > first)
        qsort(save->sorted.items + first, save->sorted.count - first, sizeof(ent_node *),
              compare_names);
    for (uint32_t i = first; i < save->sorted.count && !save->out.status; i++)
        put_node(save, save->sorted.items[i]);
    save->sorted.count = first;
}

ent_status ent_scene_save(const ent_scene *scene, uint32_t flags, ent_json_text *out,
                          ent_json_error *error)
{
    saver save = {.scene = scene};
    ent_json_start(&save.out, out,
                   &(ent_json_options){
                       .refs = {.name_of = path_of, .context = &save},
                       .is_pretty = true,
                       .omit_defaults = flags & ENT_SCENE_OMIT_DEFAULTS,
                   });
    ent_heap_init(&save.heap, &scene->def.allocator);
    ent_json_begin(&save.out, '[');
    put_node(&save, scene->root);
    ent_json_end(&save.out, ']');
    ent_json_put(&save.out, "\n", 1);
    ENT_RELEASE(&save.heap, &save.sorted);

    ent_status status = ent_json_finish(&save.out);
    ent_json_settle(&save.error, status);
    if (error)
        *error = save.error;
    return status;
}
