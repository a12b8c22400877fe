-- The Lua contenders of the script workload, as in script_writes.py. The peer's component is an
-- empty table, so that every write goes through __newindex.
local FIELDS = {hp = {0, 1000, 1}, max_hp = {1, 1000, 2}}
local number_type, changed, changed_count = math.type, {}, 0

local function new_fighter()
  local owner, values = {dirty = 0}, {hp = 100, max_hp = 100}
  owner.Health = setmetatable({}, {__index = values, __newindex = function(_, name, value)
    local field = FIELDS[name]
    if number_type(value) ~= "integer" or value < field[1] or value > field[2] then error(name) end
    if values[name] ~= value then
      values[name] = value
      if owner.dirty == 0 then
        changed_count = changed_count + 1
        changed[changed_count] = owner
      end
      owner.dirty = owner.dirty | field[3]
    end
  end})
  return owner
end

local crowds = {lua = require("fighters").all(), newindex = {}}
for i = 1, #crowds.lua do crowds.newindex[i] = new_fighter() end

local function write(contender, value)
  local entities = crowds[contender]
  for i = 1, #entities do entities[i].Health.hp = value end
end

local function settle(contender, value)
  for _, entity in ipairs(crowds[contender]) do assert(entity.Health.hp == value) end
  local count = changed_count
  for i = 1, count do
    local owner = changed[i]
    owner.dirty = 0
  end
  changed_count = 0
  return count
end

return {write = write, settle = settle}
