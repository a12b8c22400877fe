/* FlatBuffers in the message workload: one reused builder, whose buffer is read where it lies. */
#include "creature_generated.h"

extern "C" {
#include "creature.h"
}

namespace
{

fb::Fixed fixed_of(const creature &from)
{
    const float *at = from.position, *turn = from.rotation;
    return {{from.guild, from.model, from.scale, from.level, from.faction},
            {from.hp, from.max_hp, from.shield, from.mana, from.max_mana, from.wounds},
            {from.target, from.speed, from.threat, from.stance, from.is_flagged},
            {from.head, from.chest, from.legs, from.main_hand, from.off_hand, from.hair, from.dye,
             from.skin, from.emote},
            {from.casting_ends_at, from.casting_spell, from.casting_rank},
            {at[0], at[1], at[2], turn[0], turn[1], turn[2], turn[3]}};
}

void build(flatbuffers::FlatBufferBuilder &builder, const creature &from)
{
    auto fill = [](size_t i, fb::Buff *out, const creature_buff *all) {
        *out = {all[i].ends_at, all[i].key, all[i].power, all[i].stacks};
    };
    auto buffs = builder.CreateVectorOfStructs<fb::Buff>(from.buff_count, fill, from.buffs);
    auto name = builder.CreateString(from.name);
    auto title = builder.CreateString(from.title, from.title_size);
    fb::Fixed fixed = fixed_of(from);
    builder.Finish(fb::CreateCreature(builder, &fixed, name, title, buffs));
}

#define STORE(component, name, type) to.name = of_##component.name();

void store_fixed(creature &to, const fb::Fixed &fixed)
{
    const fb::Identity &of_Identity = fixed.identity();
    const fb::Health &of_Health = fixed.health();
    const fb::Combat &of_Combat = fixed.combat();
    const fb::Looks &of_Looks = fixed.looks();
    CREATURE_NUMBERS(STORE)
    to.casting_ends_at = fixed.casting().ends_at();
    to.casting_spell = fixed.casting().spell();
    to.casting_rank = fixed.casting().rank();
    const fb::Transform &pose = fixed.transform();
    const float position[] = {pose.x(), pose.y(), pose.z()};
    const float rotation[] = {pose.qx(), pose.qy(), pose.qz(), pose.qw()};
    memcpy(to.position, position, sizeof position);
    memcpy(to.rotation, rotation, sizeof rotation);
}

void store(creature &to, const fb::Creature &message)
{
    store_fixed(to, *message.fixed());
    creature_set_name(&to, message.name()->c_str(), message.name()->size());
    creature_set_title(&to, message.title()->c_str(), message.title()->size());
    creature_buff *out = creature_resize_buffs(&to, message.buffs()->size());
    for (const fb::Buff *buff : *message.buffs())
        *out++ = {buff->ends_at(), buff->key(), buff->power(), buff->stacks()};
}

template <bool verifies>
[[gnu::flatten]] size_t send(const creature *sources, creature *replicas, size_t count)
{
    flatbuffers::FlatBufferBuilder builder;
    builder.DedupVtables(false);
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        builder.Clear();
        build(builder, sources[i]);
        const uint8_t *message = builder.GetBufferPointer();
        keep(message);
        flatbuffers::Verifier verifier(message, builder.GetSize());
        if (verifies && !fb::VerifyCreatureBuffer(verifier))
            die("FlatBuffers refused its own buffer");
        store(replicas[i], *fb::GetCreature(message));
        bytes += builder.GetSize();
    }
    return bytes;
}

} // namespace

size_t creature_send_flatbuffers(const creature *sources, creature *replicas, size_t count)
{
    return send<false>(sources, replicas, count);
}

size_t creature_send_flatbuffers_verified(const creature *sources, creature *replicas, size_t count)
{
    return send<true>(sources, replicas, count);
}
