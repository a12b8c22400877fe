// Views of a field that is a list, an array or a map. They find its memory afresh for each use, so they stay right
// as it changes. Reading an item makes a copy of it.
using System;
using System.Collections;
using System.Collections.Generic;
using Entdef.Codecs;

namespace Entdef
{
    public enum ChangeKind { Inserted = 1, Removed, Changed }

    /// <summary>Old is the default for what is inserted, and Now for what is removed.</summary>
    public struct ItemChange<T>
    {
        public ChangeKind Kind;
        public int Index;
        public T Old, Now;
    }

    public struct EntryChange<TKey, TValue>
    {
        public ChangeKind Kind;
        public int Index;
        public TKey Key;
        public TValue Old, Now;
    }

    public struct ListView<T> : IReadOnlyList<T>
    {
        internal readonly Holder Holder;
        readonly int offset;
        readonly SequenceCodec<T> codec;

        public ListView(Holder holder, int offset, SequenceCodec<T> codec)
        {
            Holder = holder;
            this.offset = offset;
            this.codec = codec;
        }

        public int Count => codec.Count(Holder.AddressOf(offset));

        public T this[int index] => (uint)index < (uint)Count
            ? codec.ReadItem(Holder.Client, Holder.AddressOf(offset), index)
            : throw new ArgumentOutOfRangeException(nameof(index));

        public Enumerator GetEnumerator() => new Enumerator { List = this };
        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();
        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        public struct Enumerator : IEnumerator<T>
        {
            internal ListView<T> List;
            int passed;

            public T Current => List[passed - 1];
            object IEnumerator.Current => Current;
            public bool MoveNext() => ++passed <= List.Count;
            public void Reset() => passed = 0;
            public void Dispose() { }
        }
    }

    /// <summary>Its entries are in the order of their keys.</summary>
    public struct MapView<TKey, TValue> : IReadOnlyCollection<KeyValuePair<TKey, TValue>>
    {
        readonly ListView<KeyValuePair<TKey, TValue>> entries;
        readonly MapCodec<TKey, TValue> codec;
        readonly int index;

        public MapView(Holder holder, int offset, MapCodec<TKey, TValue> codec, int index)
        {
            entries = new ListView<KeyValuePair<TKey, TValue>>(holder, offset, codec.Entries);
            this.codec = codec;
            this.index = index;
        }

        public int Count => entries.Count;

        public TValue this[TKey key] => TryGetValue(key, out TValue value) ? value : throw new KeyNotFoundException();

        public bool ContainsKey(TKey key) => Find(key) != IntPtr.Zero;

        public bool TryGetValue(TKey key, out TValue value)
        {
            IntPtr at = Find(key);
            value = at == IntPtr.Zero ? default(TValue) : codec.Value.Read(entries.Holder.Client, at);
            return at != IntPtr.Zero;
        }

        public ListView<KeyValuePair<TKey, TValue>>.Enumerator GetEnumerator() => entries.GetEnumerator();
        IEnumerator<KeyValuePair<TKey, TValue>> IEnumerable<KeyValuePair<TKey, TValue>>.GetEnumerator() => GetEnumerator();
        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        IntPtr Find(TKey key)
        {
            Holder holder = entries.Holder;
            IntPtr entity = holder.Root.AddressOf(0), at = holder.Client.Scratch(codec.SearchKey.Size);
            codec.SearchKey.Write(holder.Client, at, key);
            return Native.ent_client_find_value(holder.Client.Pointer, entity, holder.FirstField + index, at);
        }
    }
}
