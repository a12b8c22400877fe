// usage: mono Garbage.exe STEPS. Plays a recorder's steps, and prints the number of steady frames in the second half,
// the events, the bytes that those frames allocated, and those that one new object does.
using System;
using System.IO;
using System.Linq;
using Entdef;
using Game;

static class Garbage
{
    static double sum;
    static int events;
    static bool hasEntered;

    static void Draw(Client client, int frame)
    {
        Time time = client.Clock(frame / 30.0, 30);
        foreach (Unit unit in client.Entities<Unit>())
        {
            sum += client.Sample(unit.Body, Body.Fields.At, time.Tick - time.Delay).X + unit.Name.Length + (unit.Target ?? 0);
            foreach (Slot slot in unit.Bag)
                sum += slot.Count + (int)slot.Kind;
            if (unit.Buffs.TryGetValue(1, out float buff) || unit.Titles.ContainsKey("sir"))
                sum += buff;
            if (client.Owns(unit))
                unit.Steer(new Vec2(1, 0), "onward");
        }
        while (client.NextPacket(out ArraySegment<byte> packet, out bool _))
            sum += packet.Count;
    }

    static void Main(string[] arguments)
    {
        var packets = File.ReadLines(arguments[0]).Where(line => !line.StartsWith("dump", StringComparison.Ordinal)).Select(line =>
            new ArraySegment<byte>(Enumerable.Range(0, line.Length / 2).Select(i => Convert.ToByte(line.Substring(2 * i, 2), 16)).ToArray())).ToArray();
        var client = new Client(new Game.Schema());
        client.On<Body>(Occasion.Enter, body => hasEntered = true);
        client.On<Unit>(Occasion.Change, unit => events++);
        client.Watch(Body.Fields.At, (body, now, old) => events++);
        client.Watch(Unit.Fields.Bag, (unit, change) => events++);
        client.Watch(Unit.Fields.Buffs, (unit, change) => events++);
        client.Handle(Unit.Methods.Hit, (unit, call) => events++);
        long frames = 0, bytes = 0;
        for (int frame = 0; frame < packets.Length; frame++)
        {
            hasEntered = false;
            long before = GC.GetAllocatedBytesForCurrentThread();
            Draw(client, frame);
            client.Receive(packets[frame]);
            if (hasEntered || frame < packets.Length / 2)
                continue;
            frames++;
            bytes += GC.GetAllocatedBytesForCurrentThread() - before;
        }
        long start = GC.GetAllocatedBytesForCurrentThread();
        GC.KeepAlive(new object());
        Console.WriteLine($"{frames} {events} {bytes} {GC.GetAllocatedBytesForCurrentThread() - start}");
    }
}
