/* An entity that the reviewers have seen is marked, so that its next write lists it again. */
#include "world.h"

void ent_world_end_reviews(ent_world *world)
{
    while (world->reviewed_count)
        world->changed.items[--world->reviewed_count]->is_changed &=
            (uint16_t)~ENT_CHANGED_REVIEWED;
    world->changes.rewritten_end = world->rewritten.items;
    for (; world->reviewers; world->reviewers = world->reviewers->next)
        world->reviewers->is_listed = false;
}

static bool show(const ent_world *world, ent_entity *entity)
{
    for (ent_reviewer *each = world->reviewers; each; each = each->next) {
        if (!each->look_at(each, entity))
            return false;
    }
    entity->is_changed |= ENT_CHANGED_REVIEWED;
    return true;
}

/* It first sees what the others have. */
static bool enlist(ent_world *world, ent_reviewer *reviewer)
{
    for (size_t i = 0; i < world->reviewed_count; i++) {
        if (!reviewer->look_at(reviewer, world->changed.items[i]))
            return false;
    }
    reviewer->is_listed = true;
    reviewer->next = world->reviewers;
    world->reviewers = reviewer;
    return true;
}

bool ent_world_review(ent_world *world, ent_reviewer *reviewer)
{
    ent_changes *changes = &world->changes;
    size_t rewritten = (size_t)(changes->rewritten_end - world->rewritten.items);
    if (!reviewer->is_listed && !enlist(world, reviewer))
        return false;
    if (!rewritten && world->changed.items + world->reviewed_count == changes->end)
        return true;
    if (!ENT_RESERVE(&world->entities, &world->rewritten, world->slots.count))
        return false;
    changes->rewritten_end = world->rewritten.items + rewritten;
    for (; changes->rewritten_end != world->rewritten.items; changes->rewritten_end--) {
        if (!show(world, changes->rewritten_end[-1]))
            return false;
    }
    for (; world->changed.items + world->reviewed_count != changes->end; world->reviewed_count++) {
        if (!show(world, world->changed.items[world->reviewed_count]))
            return false;
    }
    return true;
}
