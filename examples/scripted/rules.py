import hunt
from hunt import Beast, DireWolf, Hunter, Stack, Wolf


@hunt.on(Hunter, "create")
def set_out(self: Hunter) -> None:
    hunt.start_timer(self, "aim", 1, 3)


@hunt.on_timer(Hunter, "aim")
def aim(self: Hunter, data: int) -> None:
    if beasts := hunt.all(Beast):
        hunt.cell(self).shoot(beasts[0])


@hunt.handle(Hunter, "cell", "shoot")
def shoot(self: Hunter, target: Beast | None) -> None:
    if target:
        self.position.x = target.position.x - 5
        hunt.cell(target.Health).hurt(20, self)


def stow(hunter: Hunter, loot: Stack) -> None:
    for stack in hunter.pack:
        if stack.goods == loot.goods:
            stack.count += loot.count
            return
    hunter.pack.append(loot)


@hunt.handle(Beast, "cell", "Health.hurt")
def hurt(self: Beast, damage: int, by: Hunter | None) -> None:
    self.Health.hp = self.Health.hp - damage  # which stops at zero
    if self.Health.hp == 0 and by:
        print(f"tick {hunt.tick_count()}: {by.name} kills a {self.name}", flush=True)
        stow(by, self.loot)
        hunt.destroy(self)


hunt.create(Hunter, name="Ada")
hunt.create(Wolf, position=(20, 0))
hunt.create(Wolf, position=(30, 0), Health={"hp": 10})
hunt.create(DireWolf, position=(40, 0))
