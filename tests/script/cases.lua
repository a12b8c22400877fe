-- Each case runs in a new world on menagerie.def. `host` is in host.c.
local game = require "menagerie"
local cases = {}

local function show(value)
  if type(value) ~= "table" then
    return value == game.none and "none" or tostring(value)
  end
  local parts = {}
  for key, item in pairs(value) do
    parts[#parts + 1] = (#value > 0 and "" or tostring(key) .. "=") .. show(item)
  end
  if #value == 0 then table.sort(parts) end
  return "{" .. table.concat(parts, ",") .. "}"
end

local function same(found, wanted)
  if found ~= wanted then error(("%s is not %s"):format(show(found), show(wanted)), 2) end
end

local function holds(value, wanted)
  local found = show(game.copy(value))
  if found ~= wanted then error(("%s is not %s"):format(found, wanted), 2) end
end

local function fails(words, action, ...)
  local ok, message = pcall(action, ...)
  if ok or not message:find(words, 1, true) then
    error(("expected '%s', got '%s'"):format(words, ok and "no error" or message), 2)
  end
end

local function put(holder, key, value) holder[key] = value end
local function get(holder, key) return holder[key] end

local function settled(kind, values)
  local entity = game.create(kind, values)
  host("tick")
  return entity
end

local FULL = {
  flag = true, a = -128, d = math.mininteger, h = "18446744073709551615", x = 0.1, mood = "end",
  turn = {0, 0, 0, 1}, frame = {1, 2, 3, 4, 5, 6, 7, 8, 9}, name = "中é", story = ("s"):rep(300),
  key = "\0\255", blob = "blob", trio = {1, -2, 3}, words = {"a", ""}, held = 0,
  crowd = {game.none}, items = {{id = 1}, {note = "", spare = game.none}},
  slots = {game.none, {}, game.none}, names = {b = {}, a = {1, 2}},
  moods = {calm = game.none, wild = {lamp = {id = 4}}, ["end"] = "off"},
  counts = {[1] = -1, ["9223372036854775808"] = 2}, home = {x = 1, y = 2, z = 3},
  light = {maybe = game.none},
}

function cases.a_write_reaches_the_offset_the_mask_and_the_client()
  local wolf = game.create("Wolf")
  host("connect", wolf)
  wolf.Health.hp = 40
  same(host("dirty", wolf), "")
  wolf.Health.hp = 75
  same(host("dirty", wolf), "Health.hp")
  same(host("peek", wolf), "75")
  same(wolf["Health.hp"], 75)
  host("tick")
  same(host("peek_at_client", wolf), "75")
  local ok, message = pcall(function() wolf.Health.hp = 1001 end)
  assert(not ok and message:find("^cases.lua:%d+: Wolf 1: Health.hp: 1001 is out of range; use 0 to 1000$"))
end

function cases.integers_are_exact_to_their_limits()
  local sample = game.create("Sample")
  for name, bits in pairs {a = 7, b = 15, c = 31, e = 8, f = 16, g = 32} do
    local most = (1 << bits) - 1
    local least = bits % 2 == 1 and -most - 1 or 0
    for _, value in ipairs {least, most} do
      sample[name] = value
      same(sample[name], value)
    end
    fails("out of range", put, sample, name, most + 1)
    fails("out of range", put, sample, name, least - 1)
  end
  sample.d, sample.h, sample.mood, sample.name = math.mininteger, "18446744073709551615", "wild", "é"
  same(host("peek", sample), "-9223372036854775808 18446744073709551615 -299 é")
  same(sample.h, "18446744073709551615")
  sample.d, sample.h = 9007199254740993, math.maxinteger
  same(sample.d, 9007199254740993)
  same(sample.h, math.maxinteger)
  sample.c = 6 / 2
  same(math.type(sample.c), "integer")
end

function cases.every_type_survives_a_copy_and_an_assignment()
  local source, by_copy, by_proxy = game.create("Sample", FULL), game.create("Sample"), game.create("Sample")
  source.who, source.y = source, -math.huge
  for name, value in pairs(source) do
    by_copy[name], by_proxy[name] = game.copy(value), value
  end
  same(host("encode", by_copy), host("encode", source))
  same(host("encode", by_proxy), host("encode", source))
  holds(source.items, "{{id=1,note=note,ratio=0.5,spare=3},{id=9,note=,ratio=0.5,spare=none}}")
  holds(source.moods, "{calm=none,end=off,wild={lamp={id=4,note=note,ratio=0.5,spare=3}}}")
  holds(source.home, "{x=1.0,y=2.0,z=3.0}")
  holds(source.other, "{id=0}")
  same(source.frame[9], 9)
  same(source.key, "\0\255")
  same(source.x, string.unpack("f", string.pack("f", 0.1)))
  same(source.counts["9223372036854775808"], 2)
  same(source.held, 0)
  same(source.beast, nil)
  source.part = 0.1
  source.numbers = source.trio
  holds(source.numbers, "{1,-2,3}")
end

function cases.a_bad_write_names_its_place_and_changes_nothing()
  local sample, wolf = settled("Sample", FULL), game.create("Wolf")
  local before = host("encode", sample)
  for _, case in ipairs {
    {"flag", 1, ": expected true or false, found number"},
    {"c", "5", ": expected an integer, found string"},
    {"c", nil, ": expected an integer, found nil"},
    {"c", 1.5, ": expected an integer, found the float 1.5"},
    {"d", 2 ^ 53, ": expected an integer, found the float 9007199254740992"},
    {"c", 0 / 0, ": expected an integer"},
    {"h", -1, ": -1 is out of range; use 0 to 18446744073709551615"},
    {"h", "18446744073709551616", ": the integer is out of range"},
    {"h", "", ": expected an integer"},
    {"x", 1e39, ": 1e+39 is out of range"},
    {"part", 0.2, ": 0.2 is out of range; use 0 to 0.1"},
    {"mood", "cross", ": Mood has no member 'cross'"},
    {"mood", -300, ": expected a member's name"},
    {"knight", wolf, ": expected Knight, found Wolf"},
    {"who", wolf.Health, ": expected an entity, found Health"},
    {"who", 2, ": expected an entity, found number"},
    {"name", "123456789", ": 9 bytes are too many; it holds 8"},
    {"story", "\255", ": "},
    {"story", "a\0b", ": "},
    {"story", 5, ": expected text, found number"},
    {"size", {1}, ": a vec2 takes 2 numbers"},
    {"size", {1, 2, 3}, ": a vec2 takes 2 numbers"},
    {"size", {1, 2, x = 1}, ": a vec2 takes 2 numbers"},
    {"size", {1, "2"}, ".y: expected a number, found string"},
    {"size", wolf.at, ": a vec2 takes 2 numbers"},
    {"aim", {0, 2}, ": a number is out of range; use -1 to 1"},
    {"trio", {1, 2, 3, 4}, ": it takes 3 items, not 4"},
    {"few", {1, 2, 3}, ": it holds at most 2 items"},
    {"numbers", {1, nil, 3}, ": expected a sequence, found a table with gaps"},
    {"numbers", {1, x = 2}, ": expected a sequence"},
    {"numbers", io.stdout, ": expected a sequence, found userdata"},
    {"items", {{note = ("n"):rep(99)}, {ratio = 2}}, "[2].ratio: 2 is out of range; use 0 to 1"},
    {"item", {idd = 1}, ": there is no field 'idd'"},
    {"item", {1}, ": expected a name, found number"},
    {"item", sample.other, ": expected Item, found Other"},
    {"names", {a = {256}}, "['a'][1]: 256 is out of range"},
    {"names", {{}}, ": expected text as a key"},
    {"names", {abcde = {}}, "['abcde']: 5 bytes are too many"},
    {"counts", {[1] = 1, ["1"] = 2}, ": "},
    {"moods", {wild = {level = -1}}, "['wild'].level: -1 is out of range"},
    {"light", "dim", ": there is no arm 'dim'"},
    {"light", {}, ": a variant takes one arm"},
    {"light", {off = true, level = 1}, ": a variant takes one arm"},
    {"light", {off = false}, ".off: expected true"},
  } do
    fails("Sample 1: " .. case[1] .. case[3], put, sample, case[1], case[2])
  end
  fails("Sample 1: there is no field 'hp'", get, sample, "hp")
  fails("Wolf 2: Health: there is no field 'hpp'", put, wolf.Health, "hpp", 1)
  fails("Wolf 2: Health: only a field can be assigned", put, wolf, "Health", {})
  fails("items[4]: there is no such item", put, sample.items, 4, {})
  fails("items[0]: there is no such item", put, sample.items, 0, {})
  fails("trio[4]: there is no such item", put, sample.trio, 4, 0)
  fails("words[1]: expected text, found nil", put, sample.words, 1, nil)
  fails("aim.x: 2 is out of range", put, sample.aim, "x", 2)
  fails("size[3]: there is no such item", put, sample.size, 3, 0)
  fails("names['abcde']: the key is too long", put, sample.names, "abcde", {})
  fails("trio[1]: it cannot be removed", game.remove, sample.trio, 1)
  fails("it has no length", function() return #sample.item end)
  fails("create takes at least 1 argument, not 0", game.create)
  same(host("encode", sample), before)
  same(host("dirty", sample), "")
end

function cases.edits_inside_containers_mark()
  local sample = settled("Sample", FULL)
  local function marks(name, edit)
    edit(sample[name])
    same(host("dirty", sample), name)
    host("tick")
  end
  sample.items[1].id, sample.names.z, sample.numbers[1] = 1, nil, nil
  same(host("dirty", sample), "")
  marks("items", function(items) items[2].note = "new" end)
  marks("home", function(home) home.y = 7 end)
  marks("trio", function(trio) trio[3] = 4 end)
  marks("numbers", function(numbers) numbers[#numbers + 1] = 5 end)
  marks("numbers", function(numbers) table.insert(numbers, 1, 6) end)
  marks("numbers", function(numbers) game.insert(numbers, 2, 7) end)
  marks("numbers", function(numbers) game.append(numbers, 1) end)
  marks("numbers", table.sort)
  marks("numbers", function(numbers) same(table.remove(numbers, 2), 5) end)
  same(table.concat(sample.numbers, " "), "1 6 7")
  marks("words", function(words) game.append(words, "four") end)
  marks("words", function(words) game.remove(words, 2) end)
  marks("names", function(names) names.a[2] = 9 end)
  marks("names", function(names) names.c = names.a end)
  fails("names: it holds at most 3 items", put, sample.names, "d", {})
  marks("names", function(names) names.b = nil end)
  marks("moods", function(moods) moods.wild.lamp.ratio = 1 end)
  marks("light", function(light) light.word = "glow" end)
  same(game.arm(sample.light), "word")
  assert(sample.light.word == "glow" and sample.light.lamp == nil and sample.light.off == nil)
  marks("light", function(light) light.off = true end)
  marks("few", function(few) game.assign(few, {3, 4}) end)
  assert(sample.light.off and sample.items[3] == nil and sample.slots[1] == game.none)
  holds(sample.names, "{a={1,9},c={1,9}}")
  holds(sample.words, "{a,four}")
  holds(sample.home, "{x=1.0,y=7.0,z=3.0}")
  local seen = ""
  for key in pairs(sample.moods) do
    seen, sample.moods[key], sample.moods.wild = seen .. key .. " ", nil, nil
  end
  same(seen, "calm end ")
  same(#sample.moods, 0)
end

function cases.a_swap_loses_nothing()
  local sample = game.create("Sample", {items = {{id = 1}, {id = 2}}})
  sample.slots = {{id = 3}, game.none, {id = 4}}
  local items, slots = sample.items, sample.slots
  items[1], items[2] = items[2], items[1]
  assert(items[1].id == 2 and items[2].id == 1)
  for _ = 1, 3 do
    slots[1], slots[2] = slots[2], slots[1]
  end
  assert(slots[1] == game.none and slots[2].id == 3)
  slots[3], sample.item = sample.item, slots[3]
  assert(slots[3].id == 9 and sample.item.id == 4)
  items[1] = items[2]
  items[2] = items[1]
  assert(items[1].id == 1 and items[2].id == 1)
end

function cases.a_kept_proxy_never_dangles()
  local sample, wolf = game.create("Sample", FULL), game.create("Wolf")
  local item, list, home = sample.items[2], sample.names[("a"):rep(1)], sample.home
  local lamp, health, heal = sample.moods.wild.lamp, wolf.Health, game.cell(wolf.Health).heal
  collectgarbage()
  sample.items = {{}, {id = 77}, {}, {}}
  same(item.id, 77)
  sample.items, sample.names.a, sample.home, sample.moods.wild = {}, nil, nil, "off"
  fails("items[2]: it is no longer there", put, item, "id", 1)
  fails("names['a']: it is no longer there", get, list, 1)
  fails("home: it is no longer there", game.copy, home)
  fails("moods['wild'].lamp: it is no longer there", put, sample, "item", lamp)

  sample.beast = wolf
  assert(game.destroy(wolf) and not game.destroy(wolf))
  fails("Wolf 2: Health.hp: the entity is destroyed", put, health, "hp", 1)
  host("tick")
  host("restore_as_rock", nil, 2)
  fails("Wolf 2: Health.hp: the entity is destroyed", function() wolf.Health.hp = 1 end)
  fails("Wolf 2: Health.heal: the entity is destroyed", heal, 1)
  assert(not game.is_alive(wolf) and game.find(2).weight == 0)

  local loop = pairs(sample)
  host("end_world")
  for _, proxy in ipairs {sample, item, list, health, heal} do
    fails("the world is closed", get, proxy, "id")
    fails("the world is closed", put, proxy, 1, 1)
    fails("the world is closed", function() return #proxy end)
    fails("the world is closed", pairs, proxy)
    fails("the world is closed", proxy)
    assert(tostring(proxy):find("closed world") and proxy ~= home)
  end
  fails("the world is closed", loop)
  fails("the world is closed", game.create, "Wolf")
  same(package.loaded.menagerie, nil)
end

local function trace(proxy, action)
  local seen = {}
  for key, value in pairs(proxy) do
    seen[#seen + 1] = key .. "=" .. show(game.copy(value))
    if action then action(key) end
  end
  return table.concat(seen, " ")
end

function cases.a_loop_keeps_to_the_keys_that_it_began_with()
  local sample = game.create("Sample", FULL)
  sample.numbers, sample.counts = {-1, 2, 3}, {[1] = -1, [5] = 2, ["18446744073709551615"] = 3}
  sample.names, sample.slots = {[""] = {}, abcd = {1}, b = {2}}, {game.none, game.none, game.none}
  local numbers, names, counts = sample.numbers, sample.names, sample.counts
  same(trace(sample.trio), "1=1 2=-2 3=3")
  same(trace(sample.turn), "1=0.0 2=0.0 3=0.0 4=1.0")
  same(trace(sample.slots), "1=none 2=none 3=none")
  same(trace(numbers, function() game.append(numbers, 9) end), "1=-1 2=2 3=3")
  same(trace(numbers, function() game.remove(numbers, 1) end), "1=-1 2=3 3=9")
  same(trace(counts, function() counts[0], counts[3], counts[5] = 7, 7, 8 end),
       "1=-1 5=8 18446744073709551615=3")
  same(trace(names, function() names[""], names.abcd = nil, nil end), "={} b={2}")
  assert(numbers[0] == nil and numbers[-1] == nil and numbers[2^32 + 1] == nil and counts[2] == nil)
  assert(numbers[1 << 32 | 1] == nil and sample.trio[4] == nil and numbers[1.0] == 9)
  fails("out of range", get, counts, -1)

  local kept = {}
  for _, list in pairs(names) do kept[#kept + 1] = list end
  collectgarbage()
  names.a = {7}
  holds(kept[1], "{2}")
  local loop = pairs(counts)
  fails("numbers: the entity is destroyed", trace, numbers, function() game.destroy(sample) end)
  host("end_world")
  fails("the world is closed", loop)
end

function cases.a_finalizer_may_fill_a_map_as_its_loop_begins()
  local sample, runs = game.create("Sample"), 0
  local counts = sample.counts
  local function arm()
    setmetatable({}, {__gc = function()
      runs = runs + 1
      counts[runs] = 1
      if runs < 50 then arm() end
    end})
  end
  collectgarbage("incremental", 1, 400, 4)
  arm()
  while runs < 50 do
    local before, seen = runs, 0
    for key in pairs(counts) do
      seen = seen + 1
      same(key, seen)
    end
    assert(seen >= before)
  end
end

function cases.a_finalizer_cannot_pull_a_value_away()
  local sample, runs = game.create("Sample"), 0
  local function arm()
    setmetatable({}, {__gc = function()
      runs = runs + 1
      sample.story, sample.names = "", {}
      if runs < 50 then arm() end
    end})
  end
  collectgarbage("incremental", 1, 400, 4)
  arm()
  while runs < 50 do
    sample.names = {a = {1, 2, 3}, b = {4}, c = {5}}
    local copied = show(game.copy(sample.names))
    assert(copied == "{}" or copied == "{a={1,2,3},b={4},c={5}}", copied)
  end
end

function cases.a_ghost_is_read_only()
  local knight = settled("Knight", {left = {marks = {1}}})
  host("away", knight, 7)
  same(knight.Health.hp, 100) -- so that the write takes the short way
  fails("Knight 1: Health.hp: read-only here", put, knight.Health, "hp", 1)
  fails("Knight 1: name: read-only here", put, knight, "name", "x")
  fails("at.x: read-only here", put, knight.at, "x", 1)
  fails("left.marks[2]: read-only here", game.append, knight.left.marks, 1)
  fails("left.marks[1]: read-only here", put, knight.left.marks, 1, nil)
  fails("Knight 1: ", game.destroy, knight)
  assert(knight.Health.hp == 100 and not game.is_writable(knight.Health, "hp"))
  same(host("dirty", knight), "")
  host("away", knight, 1)
  knight.Health.hp = 5
  fails("gold: read-only here", put, knight, "gold", 1)
  assert(game.is_writable(knight, "name") and not game.is_writable(knight, "gold"))
  host("away", knight, 0)
end

function cases.every_name_is_reachable()
  local odd = game.create("find")
  for number, name in ipairs {"id", "cell", "destroy", "None", "nil", "self", "__class__", "__index"} do
    odd[name] = number
    same(odd[name], number)
  end
  odd["end"].class = 3
  same(odd["end.class"], 3)
  game.cell(odd).cell()
  game.cell(odd)["end"]()
  game.cell(odd["end"])["for"](1, 2)
  host("tick")
  same(host("heard"), "C:cell C:end C:end.for ")
  same(getmetatable(odd), false)
end

function cases.entities_are_made_found_and_listed()
  local made = {}
  game.on("Beast", "create", function(self) made[self] = self.Health.hp end)
  local wolf, knight = game.create("Wolf"), game.create("Knight", {Health = {hp = 7}, ["right.power"] = 9})
  fails("Wolf 3: Health.hp: -1 is out of range", game.create, "Wolf", {Health = {hp = -1}})
  fails("'Dog' is no entity type", game.create, "Dog")
  fails("Health is a component", game.create, "Health")
  local sample = game.create("Sample", {beast = knight})
  collectgarbage()
  assert(made[game.find(1)] == 40 and made[sample.beast] == 7 and wolf.name == "Wolf")
  assert(knight.left.power == 1 and knight.right.power == 9)
  assert(game.find(3) == nil and game.find(1, "Knight") == nil and game.find(2, "Beast") == knight)
  assert(game.is_a(wolf, "Beast") and game.is_a(knight.Armour, "Health") and not game.is_a(nil, "Wolf"))
  assert(game.type_name(knight.left) == "Gear" and game.entity(knight.left) == knight)
  local part = wolf.Health
  assert(game.is_a(part, "Wolf") and game.is_a(part, "Beast") and not game.is_a(part, "Knight"))
  assert(not game.is_a(part, "Armour") and not game.is_a(wolf, "Health"))
  game.teleport(part, 4, {1, 2, 3})
  game.start_timer(part, "nap", 5)
  assert(game.id(part) == game.id(wolf) and game.is_alive(part) and game.space(part) == 4 and wolf.at.z == 3)
  assert(game.ticks_left(wolf, "nap") == 5 and game.ticks_left(part, "nap") == 5 and game.stop_timer(part, "nap"))
  assert(#game.all() == 3 and #game.all("Beast") == 2 and #game.all("Health") == 3)
  assert(game.all("Gear")[2] == knight.right and knight.left ~= knight.right)
  local visits = 0
  for _ in game.each("Beast") do
    visits = visits + 1
    game.destroy(knight)
    game.create("Wolf")
  end
  same(visits, 1)
  assert(sample.beast == knight and not game.is_alive(sample.beast))

  local far = game.ref(500, "Beast")
  sample.knight = far
  fails("no Rock can have that id", game.ref, 1, "Rock")
  host("restore_as_knight", nil, 500)
  assert(far.left.power == 1 and rawequal(far, sample.knight))
end

function cases.methods_are_called_and_handled()
  local knight, wolf, log = game.create("Knight"), game.create("Wolf"), {}
  local function note(...) log[#log + 1] = show {...} end
  host("connect", knight)
  game.handle("Health", "cell", "heal", function(self, amount)
    self.hp = self.hp + amount
    note(self, game.is_from_client())
  end)
  game.handle("Wolf", "cell", "Health.heal", function(self, amount)
    note(self)
    return amount > 5
  end)
  game.handle("Gear", "cell", "swing", note)
  game.handle("Beast", "cell", "greet", function(_, who, words, gift, blob)
    note(who or "nobody", words, gift or "nothing", #blob)
  end)
  game.cell(wolf.Health).heal(5)
  game.cell(wolf)["Health.heal"](6)
  game.cell(knight.Armour):heal(1)
  game.cell(knight.right).swing {1, 2}
  game.cell(wolf).greet(knight, "hello", {id = 2}, "\0\0")
  game.cell(wolf).greet(nil, "", nil, "")
  game.base(wolf.Health).heal(1)
  game.client(knight.Health).flinch(1, wolf)
  game.clients(wolf.Health).flinch(1, nil)
  same(#log, 0)
  host("tick")
  host("heal_from_client", knight, 3)
  host("tick", nil, 2)
  same(table.concat(log, " "), "{Wolf 2} {Wolf 2: Health,false} {Wolf 2} {Knight 1: Armour,false} "
    .. "{Knight 1: right,{x=1.0,y=2.0}} {Knight 1,hello,{id=2,note=note,ratio=0.5,spare=3},2} "
    .. "{nobody,,nothing,0} {Knight 1: Health,true}")
  same(host("heard"), "C:Health.heal client:Health.flinch client:Health.flinch ")
  assert(wolf.Health.hp == 45 and knight.Armour.hp == 101 and knight.Health.hp == 103)
  fails("Health.heal.amount: -1 is out of range", game.cell(wolf.Health).heal, -1)
  fails("Health.heal: it takes 1 argument, not 9", game.cell(wolf.Health).heal, 1, 2, 3, 4, 5, 6, 7, 8, 9)
  fails("there is no base method 'greet'", get, game.base(wolf), "greet")
  fails("no client owns the entity", game.client(wolf.Health).flinch, 1, nil)
  fails("no Gear has the cell method 'heal'", game.handle, "Gear", "cell", "heal", note)
  fails("expected a function, found nil", game.handle, "Gear", "cell", "swing", nil)
end

function cases.hooks_and_timers_run()
  local log = {}
  for _, occasion in ipairs {"create", "leave_space", "enter_space", "destroy"} do
    game.on(nil, occasion, function(self) log[#log + 1] = occasion .. game.space(self) end)
  end
  game.on_timer("Rock", "crumble", function(self, data)
    self.weight = self.weight + data
    if self.weight == 6 then game.destroy(self) end
  end)
  local rock = game.create("Rock")
  game.teleport(rock, 4, {1, 2})
  holds(rock.spot, "{x=1.0,y=2.0}")
  game.start_timer(rock, "crumble", 2, 3, 3)
  game.start_timer(rock, 7, 1, nil, 8)
  game.start_timer(rock, "never", 1)
  assert(game.stop_timer(rock, "never") and not game.stop_timer(rock, "never"))
  fails("at least one tick", game.start_timer, rock, "x", 0)
  fails("ticks: -1 is out of range", game.start_timer, rock, "x", -1)
  game.on_timer("Rock", "costarring", print)
  fails("'costarring' and 'liquid' have the same tag", game.start_timer, rock, "liquid", 1)
  host("tick", nil, 2)
  assert(rock.weight == 3 and game.ticks_left(rock, "crumble") == 3 and game.tick_count() == 2)
  same(host("heard"), "timer:7:8 timer:4109225279:3 ")
  host("tick", nil, 3)
  same(table.concat(log, " "), "create0 leave_space0 enter_space4 destroy4")
end

function cases.an_error_in_a_callback_goes_to_the_host()
  local ran = 0
  game.on("Wolf", "create", function() error("no wolves") end)
  game.on("Wolf", "create", function() ran = ran + 1 end)
  game.on("Wolf", "destroy", coroutine.yield)
  game.on_timer("Wolf", "howl", function() error(setmetatable({}, {__tostring = error})) end)
  game.handle("Health", "cell", "heal", function(self) self.hp = -1 end)
  local wolf = coroutine.wrap(game.create)("Wolf")
  assert(host("errors"):find("^Wolf create hook: cases.lua:%d+: no wolves\nstack traceback:"))
  game.cell(wolf.Health).heal(1)
  host("tick")
  assert(host("errors"):find("^Wolf cell method Health.heal: .* Health.hp: %-1 is out of range"))
  same(host("heard"), "")
  game.start_timer(wolf, "howl", 1)
  host("tick")
  assert(host("errors"):find("^Wolf timer howl: "))
  assert(coroutine.wrap(game.destroy)(wolf) and ran == 1)
  assert(host("errors"):find("^Wolf destroy hook: attempt to yield"))
  game.on("Rock", "create", function() game.create("Rock") end)
  game.create("Rock")
  assert(host("errors"):find("overflow"))
  host("close")
end

function cases.closing_removes_callbacks_and_frees_all()
  local ran, blocks = 0, {}
  host("close")
  for round = 1, 4 do
    host("open")
    local fresh = require "menagerie"
    fresh.on("Wolf", "create", function() ran = ran + 1 end)
    fresh.on("Wolf", "create", function() host("close"); collectgarbage() end)
    fresh.on("Wolf", "create", error)
    fresh.handle("Health", "cell", "heal", error)
    fresh.cell(fresh.create("Knight").Health).heal(1)
    fails("the world is closed", get, fresh.create("Wolf"), "name")
    host("tick")
    same(host("heard"), "C:Health.heal ")
    for _ = 1, 3 do collectgarbage() end
    blocks[round] = tonumber(host("blocks"))
  end
  same(ran, 4)
  same(blocks[4], blocks[3])
end

local function ids(holders, is_in_order)
  local found = {}
  for i, holder in ipairs(holders) do found[i] = game.id(holder) end
  if not is_in_order then table.sort(found) end
  return table.concat(found, " ")
end

function cases.a_search_finds_what_was_just_moved()
  local wolf, knight = settled("Wolf"), game.create("Knight", {at = {3, 0, 4}})
  local scout = game.create("Scout", {at = {1, 50, 0}})
  same(ids(game.within(wolf, 5)), "2 3")
  same(ids(game.within({0, 0, 0, 0}, 5)), "1 2")
  same(ids(game.within({0, 0, 0}, 5, "Beast")), "1 2")
  same(ids(game.within({1, 0, 0}, 5)), "")
  same(game.within(wolf, 5, "Gear")[2].power, 2)
  same(ids(game.within_box(wolf, 1, 9)), "3")
  same(ids(game.within_box({0, 0, 0, 0}, 9, 9, 49, "Scout")), "")
  knight.at = {0, 0, 0.5}
  same(ids(game.nearest(wolf, 9), true), "2 3")
  same(ids(game.nearest(wolf, 1, 9, "Scout")), "3")
  same(ids(game.nearest(scout, 0)), "")
  for _ = 1, 200 do game.create("Rock") end
  same(#game.within(wolf, 1, "Rock"), 200)
  fails("a place is", game.within, {0, 0}, 5)
  fails("range", game.within, wolf, -1)
  fails("Dragon", game.nearest, wolf, 1, nil, "Dragon")
end

function cases.a_client_owns_several()
  local hero, pet = game.create("Knight"), game.create("Wolf", {at = {900, 0, 0}})
  same(game.witness(hero), nil)
  fails("no client owns it", game.add_owned, hero, pet)
  host("connect", hero)
  local client = game.witness(hero)
  game.add_owned(hero, pet)
  same(ids(game.list_owned(pet), true), "1 2")
  same(host("held", pet), "Health.hp at name")
  game.set_viewpoint(client)
  game.look_from(client, pet)
  same(game.owned(hero), pet)
  game.remove_owned(hero, hero)
  same(host("held", hero), "unseen")
  game.set_owned(client)
  same(game.owned(client), nil)
  game.set_owned(client, hero)
  same(game.witness(hero), client)
  fails("no witness has that id", game.owned, client + 1)
end

function cases.a_view_is_steered()
  local hero, scout = game.create("Knight"), game.create("Scout", {at = {500, 0, 0}, side = "wild"})
  host("connect", hero)
  same(game.level(hero, scout), nil)
  game.show(hero, scout, "near")
  same(host("held", scout), "at")
  same(game.level(hero, scout), "near")
  fails("Scout has no level 'far'", game.show, hero, scout, "far")
  game.join_group(hero, "side", "wild")
  scout.friend = scout
  game.join_group(hero, "friend", scout)
  same(host("held", scout), "at plan secret")
  game.leave_group(hero, "side", -299)
  same(host("held", scout), "at secret")
  fails("no attribute names a key 'team'", game.join_group, hero, "team", 1)
  game.reset(hero, scout)
  same(host("held", scout), "unseen")
  for _, steer in ipairs {
    function(on) game.set_view(hero, {on and scout or nil}) end,
    function(on) game.set_radius(hero, on and 600 or 100) end,
    function(on) game.set_viewpoint(hero, on and {0, 450, 0} or nil) end,
  } do
    steer(true)
    same(host("held", scout), "at secret")
    same(game.level(hero, scout), "")
    steer(false)
    same(host("held", scout), "unseen")
  end
  game.set_viewpoint(hero, scout)
  game.hide(hero, scout)
  same(host("held", scout), "unseen")
  game.set_budget(hero, 500)
  fails("range", game.set_budget, hero, 1)
end

function cases.a_handler_learns_which_viewer_called()
  local hero, scout = game.create("Knight"), game.create("Scout")
  local caller, witness
  game.handle("Scout", "cell", "hail", function()
    caller, witness = game.caller(), game.calling_witness()
  end)
  host("connect", hero)
  host("hail_from_client", scout)
  host("tick", nil, 2)
  same(caller, hero)
  same(witness, game.witness(hero))
  game.cell(scout).hail()
  host("tick")
  assert(not caller and not witness and not game.caller())
end

function cases.replies_come_at_once_or_later_or_as_a_failure()
  local clerk, heard, later = settled("Clerk"), {}, nil
  game.handle("Clerk", "cell", "sell", function(_, count)
    if count == 1 then game.reply({id = 7}) else later = game.ticket() end
  end)
  local function hear(item, failure) heard[#heard + 1] = failure or item.id end
  game.cell(clerk).sell(1, hear)
  game.cell(clerk).sell(1)
  game.cell(clerk).sell(2, hear)
  host("tick", nil, 2)
  same(show(heard), "{7}")
  fails("no call is being handled", game.reply, {})
  fails("expected", game.answer, game.cell(clerk).sell, later, 5)
  game.answer(game.cell(clerk).sell, later, {id = 8})
  game.cell(clerk).sell(3, hear)
  host("tick", nil, 2)
  game.destroy(clerk)
  host("tick", nil, 2)
  same(show(heard), "{7,8,not_found}")
  game.cell(settled("Clerk")).sell(4, hear) -- and the world closes first
end

function cases.a_clamped_field_stops_at_its_ends_and_has_a_past()
  local clerk = settled("Clerk")
  local before = game.tick_count()
  clerk.stock = clerk.stock - 130
  host("tick")
  same(clerk.stock, 0)
  clerk.stock = 1000
  same(clerk.stock, 100)
  same(game.past(clerk, "stock", before), 50)
  same(game.past(clerk, "stock", before + 0.5), 25)
  fails("it has no @history", game.past, settled("Scout"), "plan", 1)
end

function cases.each_failed_allocation_is_an_error_and_no_more()
  local function play(sample)
    game.on_timer("Sample", "late", print)
    sample.items = {{note = ("n"):rep(5000)}, {}}
    sample.items[1], sample.items[2] = sample.items[2], sample.items[1]
    sample.names.c = {1, 2, 3}
    for _, value in pairs(sample) do game.copy(value) end
    for _ in pairs(sample.moods) do end
    local wolf = game.create("Wolf", {name = "Grey"})
    game.cell(wolf).greet(wolf, "hello", sample.items[2], ("b"):rep(3000))
    game.start_timer(wolf, "late", 99)
    game.nearest({0, 0, 0}, 3)
    for beast in game.each("Wolf") do game.destroy(beast) end
  end
  for _, sign in ipairs {1, -1} do
    local nth, failures = 0, 0
    repeat
      nth = nth + 1
      host("close")
      host("open")
      game = require "menagerie"
      game.on("Wolf", "destroy", function(self) return self.Health.hp end)
      local sample = game.create("Sample", FULL)
      host("fail", nil, sign * nth)
      local ok, message = pcall(play, sample)
      local has_failed = select(2, pcall(host, "fail")) ~= ""
      assert(ok or has_failed and message:find("memory"), message)
      local errors = host("errors")
      assert(errors == "" or errors:find("memory"), errors)
      same(#sample.items, 2)
      failures = failures + (ok and 0 or 1)
      for entity in game.each() do game.destroy(entity) end
      host("tick")
    until not has_failed
    assert(failures > (sign > 0 and 2 or 100), failures)
  end
end

function cases.saved_entities_are_added_found_loaded_and_deleted()
  fails("the world has no store", game.store_list)
  host("open_store")
  local ann = game.create("Account", {login = "ann", gold = 5, mood = "wild", token = "\0\255"})
  local bob = game.create("Account", {login = "bob"})
  local id = game.id(ann)
  game.store_add(ann)
  game.store_add(bob)
  fails("Rock has no @persistent field", game.store_add, game.create("Rock"))
  game.destroy(ann)
  host("save_and_load")
  holds(game.store_list("Account"), "{1,2}")
  holds(game.store_find("Account", "mood", "wild"), "{1}")
  holds(game.store_find("Account", "token", "\0\255"), "{1}")
  holds(game.store_find("Account", "login", "longer than any login"), "{}")
  fails("Account has no @index or @unique field gold", game.store_find, "Account", "gold", 5)
  fails("logon", game.store_find, "Account", "logon", "ann")
  fails("cross", game.store_find, "Account", "mood", "cross")
  fails("text", game.store_load_by, "Account", "login", 7)
  same(game.store_load(id, "Wolf"), nil)
  same(game.store_load_by("Account", "login", "eve"), nil)
  same(game.store_load_by("Account", "login", "ann").gold, 5)
  same(game.store_load(id), ann)
  same(game.store_delete(bob), true)
  same(game.store_delete(2), false)
  host("save_and_load")
  holds(game.store_list(), "{1}")
end

function cases.a_load_can_be_answered_later()
  host("open_store")
  local ann, heard = game.create("Account", {login = "ann", gold = 5}), {}
  local function note(entity, why) heard[#heard + 1] = entity and entity.gold or why end
  game.store_add(ann)
  game.destroy(ann)
  host("save_and_load")
  same(game.store_load_by("Account", "login", "ann", note), nil)
  game.store_load(99, nil, note)
  game.store_load(1, "Account", function() error("oops") end)
  fails("a function", game.store_load, 1, nil, "note")
  holds(heard, "{}")
  host("save_and_load")
  holds(heard, "{5,not_found}")
  assert(host("errors"):find("Account answer to a load: .*oops"))
  game.store_load(1, nil, note)
  host("close_store")
  holds(heard, "{5,not_found,the store has closed}")
  fails("the world has no store", game.store_load, 1)
end

function cases.a_closed_module_hears_of_no_load()
  host("open_store")
  game.store_load(1, nil, function() error("heard") end)
  host("close")
  host("save_and_load")
  same(host("errors"), "")
end

return cases
