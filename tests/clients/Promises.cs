// usage: mono Promises.exe PORT. What a C# client promises beyond its values.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using Entdef;
using Town;

static class Promises
{
    static Uri address;

    static void Require(bool condition, string what)
    {
        if (!condition)
            throw new InvalidOperationException(what);
    }

    static void Refuses(Status status, Action action)
    {
        try { action(); }
        catch (EntdefException error) when (error.Status == status) { return; }
        Require(false, $"it was not refused with {status}");
    }

    static void Until(Func<bool> isDone, params WebSocketConnection[] connections)
    {
        for (int i = 0; !isDone(); i++)
        {
            Require(i < 6000, "it never happened");
            Array.ForEach(connections, each => each.Update());
            Thread.Sleep(5);
        }
    }

    static void Main(string[] arguments)
    {
        address = new Uri($"ws://127.0.0.1:{arguments[0]}");
        Client ann = new Client(new Town.Schema()), bob = new Client(new Town.Schema());
        WebSocketConnection first = new WebSocketConnection(ann, address, "Ann"), second = new WebSocketConnection(bob, address, "Bob");
        Until(() => bob.Owned != null && ann.Entities<Hero>().Count() == 2, first, second);
        Hero me = (Hero)ann.Owned, other = (Hero)ann.Find(bob.Owned.Id);
        Refuses(Status.State, () => other.Buy(new Item()));
        Refuses(Status.TooLong, () => me.Buy(new Item { Name = new string('é', 11) }));
        Refuses(Status.Text, () => me.Buy(new Item { Name = "a\0b" }));
        Refuses(Status.Argument, () => bob.LevelOf(me));

        var names = new List<string>();
        ann.On<Hero>(Occasion.Leave, hero => throw new FormatException());
        ann.On<Hero>(Occasion.Leave, hero => names.Add("removed")).Dispose();
        ann.On<Hero>(Occasion.Leave, hero => names.Add(hero.Name));
        var bag = other.Bag;
        var unanswered = ((Hero)bob.Owned).Buy(new Item { Name = "ban" });
        Until(() => second.IsClosed, second);
        Require(second.Error.Status == Status.Duplicate && unanswered.IsFaulted, "the reason was lost");
        try { Until(() => false, first); } catch (FormatException) { }
        Require(names.SequenceEqual(new[] { "Bob" }) && !other.IsAlive, "a listener was skipped");
        Refuses(Status.NotFound, () => names.Add(other.Name));
        Refuses(Status.NotFound, () => names.Add(bag[0].Name));

        ann.Handle(Hero.Methods.Cheer, (hero, call) => first.Dispose());
        me.Buy(new Item { Name = "rope" });
        Until(() => first.IsClosed, first);
        Require(first.Error == null, "closing was an error");
        Refuses(Status.NotFound, () => names.Add(me.Name));

        var refused = new WebSocketConnection(new Client(new Town.Schema()), address, new string('x', 21));
        Until(() => refused.IsClosed, refused);
        Require(!refused.HasJoined && refused.Error.Status == Status.TooLong, "the refusal was lost");
    }
}
