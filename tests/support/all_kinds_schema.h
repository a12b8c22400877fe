/* One property of every kind, none of them zero. */
#ifndef ALL_KINDS_SCHEMA_H
#define ALL_KINDS_SCHEMA_H

static const char all_kinds_schema[] =
    "@enum Mood: i16 { calm = -300, wild }\n"
    "@struct Item { id: u32 = 9, note: str = 'note', ratio: f32 = 0.5 @range(0, 1) }\n"
    "@variant Light { off, lamp: Item, level: u8 }\n"
    "@levels Sight { near(radius=10) }\n"
    "@component All @all_clients {\n"
    "  flag: bool, a: i8, b: i16, c: i32 @range(-5, 5), d: i64, e: u8, f: u16, g: u32, h: u64\n"
    "  x: f32, y: f64, mood: Mood, who: ref, size: vec2, turn: quat, frame: mat3\n"
    "  name: str<8>, story: str, key: bytes<4>, blob: bytes, trio: array<i16, 3>\n"
    "  items: list<Item, 4>, names: map<str<4>, list<u8>>, moods: map<Mood, optional<Light>>\n"
    "  home: optional<vec3>, light: Light, item: Item\n"
    "  yaw: f32 @range(0, 6) @quantize(0.5) @volatile(0), tens: i32 @quantize(10) @volatile(0)\n"
    "  @method ping(item: Item) @client\n"
    "}\n"
    "@entity Empty @levels(Sight) { All, at: vec3 @all_clients @position @quantize(0.25) }\n"
    "@entity Full(Empty) {\n"
    "  All(flag=true, a=-128, b=-32768, c=-5, d=-9223372036854775808, e=255, f=65535,\n"
    "      g=4294967295, h=18446744073709551615, x=nan, y=-inf, mood=wild, size=(1, -0.0),\n"
    "      turn=(0, 0, 0, 1), frame=(1, 2, 3, 4, 5, 6, 7, 8, 9), name='\xe4\xb8\xad\xc3\xa9"
    "abc',\n"
    "      story='a story', key='\\0\\xff', blob='blob', trio=[1, -2, 3],\n"
    "      items=[Item(1), Item(2, '')], names={'b': [], 'a': [1, 2]},\n"
    "      moods={calm: none, wild: lamp(id=4)}, home=(1, 2, 3), light=lamp(id=5),\n"
    "      item=Item(6), yaw=5.5, tens=-70)\n"
    "}";

#endif
