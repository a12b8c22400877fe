local hunt = require "hunt"

hunt.on("Hunter", "create", function(self)
  hunt.start_timer(self, "aim", 1, 3)
end)

hunt.on_timer("Hunter", "aim", function(self)
  local beast = hunt.all("Beast")[1]
  if beast then hunt.cell(self).shoot(beast) end
end)

hunt.handle("Hunter", "cell", "shoot", function(self, target)
  if target and hunt.is_alive(target) then
    self.position.x = target.position.x - 5
    hunt.cell(target.Health).hurt(20, self)
  end
end)

local function stow(pack, loot)
  for _, stack in ipairs(pack) do
    if stack.goods == loot.goods then
      stack.count = stack.count + loot.count
      return
    end
  end
  hunt.append(pack, loot)
end

hunt.handle("Beast", "cell", "Health.hurt", function(self, damage, by)
  self.Health.hp = self.Health.hp - damage -- which stops at zero
  if self.Health.hp == 0 and by then
    print(("tick %d: %s kills a %s"):format(hunt.tick_count(), by.name, self.name))
    stow(by.pack, self.loot)
    hunt.destroy(self)
  end
end)

hunt.create("Hunter", {name = "Ada"})
hunt.create("Wolf", {position = {20, 0}})
hunt.create("Wolf", {position = {30, 0}, Health = {hp = 10}})
hunt.create("DireWolf", {position = {40, 0}})
