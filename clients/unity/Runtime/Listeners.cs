// Who hears of which event.
using System;
using System.Collections.Generic;
using Entdef.Codecs;

namespace Entdef
{
    public enum Occasion { Enter = EventKind.Enter, Leave, Change, Level, Space }

    // Each of these returns an object whose Dispose removes the listener.
    public sealed partial class Client
    {
        delegate void Listener(Entity entity, ref Event told);
        delegate void Listener<THolder>(THolder holder, ref Event told);

        // An array is replaced and never changed, so a listener may come or go while they run.
        readonly Dictionary<long, Listener[]> listeners = new Dictionary<long, Listener[]>();

        /// <summary>For the entities of a type and its children, or for each such component of any entity.</summary>
        public IDisposable On<THolder>(Occasion occasion, Action<THolder> listener) where THolder : Holder
        {
            Native.ent_client_listen(Pointer, (EventKind)occasion);
            return Listen((EventKind)occasion, 0, (THolder holder, ref Event told) => listener(holder));
        }

        /// <summary>The watcher gets the new value and then the old. It does not run as an entity enters.</summary>
        public IDisposable Watch<THolder, T>(ValueField<THolder, T> field, Action<THolder, T, T> watcher)
            where THolder : Holder =>
            Listen(EventKind.ValueChanged, field.Index, (THolder holder, ref Event told) =>
                watcher(holder, field.Codec.Read(this, told.Now), field.Codec.Read(this, told.Old)));

        public IDisposable Watch<THolder, T>(ListField<THolder, T> field, Action<THolder, ItemChange<T>> watcher)
            where THolder : Holder =>
            Listen(EventKind.ValueChanged, field.Index, (THolder holder, ref Event told) =>
                watcher(holder, ChangeOf(field.Item, ref told)));

        public IDisposable Watch<THolder, TKey, TValue>(
            MapField<THolder, TKey, TValue> field, Action<THolder, EntryChange<TKey, TValue>> watcher)
            where THolder : Holder =>
            Listen(EventKind.ValueChanged, field.Index, (THolder holder, ref Event told) =>
            {
                var change = ChangeOf(field.Codec.Entries.Item, ref told);
                watcher(holder, new EntryChange<TKey, TValue>
                {
                    Kind = change.Kind,
                    Index = change.Index,
                    Key = change.Kind == ChangeKind.Removed ? change.Old.Key : change.Now.Key,
                    Old = change.Old.Value,
                    Now = change.Now.Value,
                });
            });

        /// <summary>For the server's calls to a @client method.</summary>
        public IDisposable Handle<THolder, TArguments>(Method<THolder, TArguments> method, Action<THolder, TArguments> handler)
            where THolder : Holder =>
            Listen(EventKind.Call, method.Index, (THolder holder, ref Event told) =>
                handler(holder, method.Read(this, told.Now)));

        ItemChange<T> ChangeOf<T>(Codec<T> item, ref Event told) => new ItemChange<T>
        {
            Kind = (ChangeKind)told.Kind,
            Index = told.Item,
            Old = told.Old == IntPtr.Zero ? default(T) : item.Read(this, told.Old),
            Now = told.Now == IntPtr.Zero ? default(T) : item.Read(this, told.Now),
        };

        static long KeyOf(EventKind kind, int type, int index) =>
            ((long)index * 16 + (kind < EventKind.Enter ? 0 : (int)kind)) * 65536 + type;

        IDisposable Listen<THolder>(EventKind kind, int index, Listener<THolder> run) where THolder : Holder
        {
            var made = new Subscription(this);
            for (int type = 0; type < types.Length; type++)
            {
                if (typeof(THolder).IsAssignableFrom(types[type].Class))
                    made.Add(kind, type, index, (Entity entity, ref Event told) => run((THolder)(Holder)entity, ref told));
                for (int i = 0; i < types[type].Instances.Length; i++)
                {
                    Instance instance = types[type].Instances[i];
                    int part = i;
                    int first = kind == EventKind.Call ? instance.FirstMethod : kind < EventKind.Enter ? instance.FirstField : 0;
                    if (typeof(THolder).IsAssignableFrom(instance.Class))
                        made.Add(kind, type, first + index, (Entity entity, ref Event told) => run((THolder)(Holder)entity._part(part), ref told));
                }
            }
            return made;
        }

        sealed class Subscription : IDisposable
        {
            readonly Client client;
            readonly List<KeyValuePair<long, Listener>> added = new List<KeyValuePair<long, Listener>>();

            internal Subscription(Client client) { this.client = client; }

            internal void Add(EventKind kind, int type, int index, Listener listener)
            {
                if (kind == EventKind.ValueChanged)
                    client.Check(Native.ent_client_watch(client.Pointer, type, index));
                long key = KeyOf(kind, type, index);
                client.listeners.TryGetValue(key, out Listener[] all);
                Array.Resize(ref all, (all?.Length ?? 0) + 1);
                all[all.Length - 1] = listener;
                client.listeners[key] = all;
                added.Add(new KeyValuePair<long, Listener>(key, listener));
            }

            public void Dispose()
            {
                foreach (var each in added)
                    client.listeners[each.Key] = Array.FindAll(client.listeners[each.Key], other => !ReferenceEquals(other, each.Value));
            }
        }
    }
}
