// usage: mono Player.exe STEPS
// Takes a recorder's steps through the generated classes, and prints the transcript of transcript.h.
using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text;
using System.Threading.Tasks;
using Entdef;

static class Player
{
    static readonly Client client = new Client(new Game.Schema());
    static readonly TextWriter Out = new StreamWriter(Console.OpenStandardOutput());

    static string Plain(string name) => name.Replace("_", "").ToLowerInvariant();
    static string Hex(IEnumerable<byte> bytes) => string.Concat(bytes.Select(each => each.ToString("x2")));
    static string Row(IEnumerable values) => "(" + string.Join(",", values.Cast<object>().Select(Show)) + ")";
    static object Get(object value, string name) =>
        value.GetType().GetProperty(name)?.GetValue(value) ?? value.GetType().GetField(name)?.GetValue(value);
    static object[] Members(object value) => value.GetType().GetFields().Select(each => each.GetValue(value)).ToArray();
    static bool Is(Type type, Type generic) => type.IsGenericType && type.GetGenericTypeDefinition() == generic;

    static string Show(object value)
    {
        if (value == null) return "none";
        if (value is bool flag) return flag ? "true" : "false";
        if (value is Enum) return "x" + Hex(Encoding.UTF8.GetBytes(Plain(value.ToString())));
        if (value is string text) return "x" + Hex(Encoding.UTF8.GetBytes(text));
        if (value is long || value is ulong) return value.ToString();
        if (value is Mat3) return Row(Enumerable.Range(0, 9).Select(lane => ((Mat3)value)[lane]));
        if (value is Mat4) return Row(Enumerable.Range(0, 16).Select(lane => ((Mat4)value)[lane]));
        Type type = value.GetType();
        if (type.IsPrimitive)
        {
            double number = Convert.ToDouble(value);
            return double.IsNaN(number) ? "nan" : BitConverter.DoubleToInt64Bits(number).ToString("x");
        }
        if (Is(type, typeof(MapView<,>)))
            return Row(((IEnumerable)value).Cast<object>().Select(entry => Get(entry, "Key"))
                .Select(key => new[] { key, type.GetProperty("Item").GetValue(value, new[] { key }) }));
        if (Is(type, typeof(KeyValuePair<,>)))
            return Row(new[] { Get(value, "Key"), Get(value, "Value") });
        if (value is IEnumerable items)
            return Row(items);
        if (type.GetNestedType("Arms") == null)
            return Row(Members(value));
        string arm = Get(value, "Arm").ToString();
        return Plain(arm) + Row(type.GetField(arm) == null ? new object[0] : new[] { Get(value, arm) });
    }

    // A prefab has those of the class above it.
    static FieldInfo[] NamesIn(Type type, string group) =>
        type == null ? new FieldInfo[0] : type.GetNestedType(group)?.GetFields() ?? NamesIn(type.BaseType, group);

    static Dictionary<Holder, string> Holders(Entity entity)
    {
        var found = new Dictionary<Holder, string> { [entity] = "" };
        foreach (PropertyInfo part in entity.GetType().GetProperties().Where(each => each.PropertyType.IsSubclassOf(typeof(Part))))
            found[(Holder)part.GetValue(entity)] = Plain(part.Name) + ".";
        return found;
    }

    static string PlaceOf(Holder holder, string member)
    {
        Entity entity = (holder as Part)?.Entity ?? (Entity)holder;
        return $"{entity.Id} {Holders(entity)[holder]}{Plain(member)}";
    }

    // Calls the one of these overloads that takes the field or the method.
    static object With(string function, FieldInfo named, params object[] more)
    {
        Type[] types = named.FieldType.GetGenericArguments();
        string kind = named.FieldType.Name.Split('`')[0];
        MethodInfo method = typeof(Player).GetMethod(function + kind) ?? typeof(Player).GetMethod(function);
        return method.MakeGenericMethod(types.Take(method.GetGenericArguments().Length).ToArray())
            .Invoke(null, new[] { named.GetValue(null) }.Concat(more).ToArray());
    }

    public static string Marks<H>(Field<H> field, H holder) where H : Holder =>
        (client.Holds(holder, field) ? "1" : "0") + (client.IsCurrent(holder, field) ? "1" : "0");
    public static bool IsDirty<H>(Field<H> field, H holder) where H : Holder => client.IsDirty(holder, field);
    public static string Sample<H>(Field<H> field, H holder) => "";

    public static string SampleSampledField<H, T>(SampledField<H, T> field, H holder) where H : Holder
    {
        try { return " " + Show(client.Sample(holder, field, client.Tick - 1.25)); }
        catch (EntdefException error) when (error.Status == Status.NotFound) { return ""; }
    }

    static void PutEntity(string occasion, Entity entity)
    {
        Out.WriteLine(string.Join(" ", occasion, entity.Id, Plain(entity.GetType().Name), client.Owns(entity) ? 1 : 0,
            client.LevelOf(entity), client.SpaceOf(entity), client.TickOf(entity), client.LastCall(entity)));
        if (entity.IsAlive == (occasion == "leave") || (entity.IsAlive && client.Find(entity.Id) != entity))
            Out.WriteLine("lost");
        if (occasion == "level" || occasion == "space")
            return;
        foreach (var holder in Holders(entity))
        {
            foreach (FieldInfo field in NamesIn(holder.Key.GetType(), "Fields"))
            {
                string name = "  " + holder.Value + Plain(field.Name);
                if (occasion != "change")
                    Out.WriteLine($"{name} {With("Marks", field, holder.Key)} {Show(Get(holder.Key, field.Name))}{With("Sample", field, holder.Key)}");
                else if ((bool)With("IsDirty", field, holder.Key))
                    Out.WriteLine(name);
            }
        }
    }

    static void PutChange(Holder holder, string field, ChangeKind kind, int index, object old, object now) =>
        Out.WriteLine(string.Join(" ", Plain(kind.ToString()), PlaceOf(holder, field), index,
            kind == ChangeKind.Inserted ? "-" : Show(old), kind == ChangeKind.Removed ? "-" : Show(now)));

    public static void Watch<H, T>(ValueField<H, T> field, string name) where H : Holder =>
        client.Watch(field, (holder, now, old) => Out.WriteLine($"value {PlaceOf(holder, name)} 0 {Show(old)} {Show(now)}"));

    public static void WatchListField<H, T>(ListField<H, T> field, string name) where H : Holder =>
        client.Watch(field, (holder, change) => PutChange(holder, name, change.Kind, change.Index, change.Old, change.Now));

    public static void WatchMapField<H, K, V>(MapField<H, K, V> field, string name) where H : Holder =>
        client.Watch(field, (holder, change) => PutChange(holder, name, change.Kind, change.Index,
            new object[] { change.Key, change.Old }, new object[] { change.Key, change.Now }));

    public static void Handle<H, A>(Method<H, A> method, string name) where H : Holder =>
        client.Handle(method, (holder, arguments) =>
        {
            Out.WriteLine($"call {PlaceOf(holder, name)} {Show(arguments)}");
            if (name.StartsWith("Offer", StringComparison.Ordinal))
                Out.WriteLine($"echo {(int)Echo(holder, name.Replace("Offer", "Echo"), Members(arguments))}");
        });

    static Status Echo(Holder holder, string name, object[] arguments)
    {
        try
        {
            (holder.GetType().GetMethod(name).Invoke(holder, arguments) as Task)?.ContinueWith(
                reply => Out.WriteLine(reply.IsFaulted
                    ? $"reply  {(int)((EntdefException)reply.Exception.InnerException).Status}"
                    : $"reply {Show(Get(reply, "Result"))} 0"),
                TaskContinuationOptions.ExecuteSynchronously);
            return Status.Ok;
        }
        catch (TargetInvocationException error) { return ((EntdefException)error.InnerException).Status; }
    }

    static void Listen()
    {
        foreach (Occasion occasion in Enum.GetValues(typeof(Occasion)))
            client.On<Entity>(occasion, entity => PutEntity(Plain(occasion.ToString()), entity));
        foreach (Type kind in typeof(Game.Schema).Assembly.GetTypes().Where(each => each.IsSubclassOf(typeof(Holder))))
        {
            foreach (string group in new[] { "Fields", "Methods" })
            {
                var inherited = NamesIn(kind.BaseType, group).Select(each => each.Name);
                foreach (FieldInfo named in NamesIn(kind, group).Where(each => !inherited.Contains(each.Name)))
                    With(group == "Fields" ? "Watch" : "Handle", named, named.Name);
            }
        }
    }

    static void Main(string[] arguments)
    {
        Listen();
        foreach (string line in File.ReadLines(arguments[0]))
        {
            if (line.StartsWith("dump", StringComparison.Ordinal))
            {
                Time time = client.Clock(int.Parse(line.Substring(5)), 30);
                Out.WriteLine($"tick {client.Tick} {client.Owned?.Id ?? 0} {Show(time.Tick - time.Delay)}");
                foreach (Entity entity in client.Entities<Entity>())
                    PutEntity("holds", entity);
            }
            else
            {
                client.Receive(new ArraySegment<byte>(
                    Enumerable.Range(0, line.Length / 2).Select(i => Convert.ToByte(line.Substring(2 * i, 2), 16)).ToArray()));
            }
            while (client.NextPacket(out ArraySegment<byte> packet, out bool isReliable))
                Out.WriteLine($"send {(isReliable ? 0 : 1)} {Hex(packet)}");
        }
        client.Dispose();
        Out.Flush();
    }
}
