/* The schema that the tests of sync share. */
#ifndef FIELD_SCHEMA_H
#define FIELD_SCHEMA_H

static const char field_schema[] =
    "@levels Sight { near(radius=10, hysteresis=2), medium(radius=30, hysteresis=2) }\n"
    "@entity Unit @levels(Sight) {\n"
    "  at: vec3 @all_clients @position @volatile(0.5) @quantize(0.0625)\n"
    "  hp: i32 = 100 @all_clients\n"
    "  mana: i32 = 50 @all_clients @detail(near)\n"
    "  title: str = 'squire' @all_clients @detail(near)\n"
    "  rank: u8 @all_clients @detail(medium)\n"
    "  story: str @all_clients\n"
    "  emote: u8 @other_clients\n"
    "  diary: str = 'blank' @own_client\n"
    "  gold: u32 @base_and_client\n"
    "  plan: str @cell_public\n"
    "}\n"
    "@entity Guild { motto: str @all_clients }\n"
    "@entity Camera { at: vec3 @position }\n"
    "@entity Spy { at: vec3 @position, notes: str @own_client }\n";

#endif
