// Values in the runtime's memory, laid out as <entdef/schema.h> says. These are for generated code.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Entdef.Codecs
{
    public abstract class Codec<T>
    {
        public readonly int Size;

        protected Codec(int size) { Size = size; }

        /// <summary>Makes a copy.</summary>
        public abstract T Read(Client client, IntPtr at);
        /// <summary>Into cleared memory. It refuses only what that cannot hold.</summary>
        public abstract void Write(Client client, IntPtr at, T value);

        /// <summary>Returns where the content of text or bytes goes. A bound of zero is none.</summary>
        private protected static IntPtr OpenContent(Client client, IntPtr at, int bound, int size)
        {
            if (bound != 0 && size > bound)
                throw new EntdefException(Status.TooLong, $"{size} bytes do not fit in {bound}");
            return bound != 0 ? at : OpenSlot(client, at, size, size + 1L);
        }

        private protected static unsafe IntPtr OpenSlot(Client client, IntPtr at, int count, long size)
        {
            ((Slot*)at)->Count = count;
            return ((Slot*)at)->Items = client.Scratch(size);
        }
    }

    /// <summary>An enum, or a struct or variant, which generated code reads and writes in parts.</summary>
    public sealed class CustomCodec<T> : Codec<T>
    {
        readonly Func<Client, IntPtr, T> read;
        readonly Action<Client, IntPtr, T> write;

        public CustomCodec(int size, Func<Client, IntPtr, T> read, Action<Client, IntPtr, T> write) : base(size)
        {
            this.read = read;
            this.write = write;
        }

        public override T Read(Client client, IntPtr at) => read(client, at);
        public override void Write(Client client, IntPtr at, T value) => write(client, at, value);
    }

    public sealed unsafe class TextCodec : Codec<string>
    {
        internal static readonly TextCodec Unbounded = new TextCodec(0);
        static readonly UTF8Encoding Strict = new UTF8Encoding(false, true);
        readonly int bound;

        public TextCodec(int bound) : base(bound != 0 ? bound + 1 : sizeof(Slot)) { this.bound = bound; }

        public override string Read(Client client, IntPtr at) =>
            client.Texts.Get(bound != 0 ? at : ((Slot*)at)->Items);

        public override void Write(Client client, IntPtr at, string value)
        {
            value = value ?? "";
            if (value.IndexOf('\0') >= 0)
                throw new EntdefException(Status.Text, "text may hold no NUL");
            try
            {
                int size = Strict.GetByteCount(value);
                IntPtr content = OpenContent(client, at, bound, size);
                fixed (char* chars = value)
                    Strict.GetBytes(chars, value.Length, (byte*)content, size);
            }
            catch (EncoderFallbackException cause)
            {
                throw new EntdefException(Status.Text, "text may hold no lone surrogate", cause);
            }
        }
    }

    public sealed unsafe class BytesCodec : Codec<byte[]>
    {
        readonly int bound;

        public BytesCodec(int bound) : base(bound != 0 ? 4 + (bound + 3) / 4 * 4 : sizeof(Slot)) { this.bound = bound; }

        public override byte[] Read(Client client, IntPtr at)
        {
            int size = bound != 0 ? *(int*)at : ((Slot*)at)->Count;
            if (size == 0)
                return Array.Empty<byte>();
            var copy = new byte[size];
            Marshal.Copy(bound != 0 ? at + 4 : ((Slot*)at)->Items, copy, 0, size);
            return copy;
        }

        public override void Write(Client client, IntPtr at, byte[] value)
        {
            if (value == null || value.Length == 0)
                return;
            Marshal.Copy(value, 0, OpenContent(client, bound != 0 ? at + 4 : at, bound, value.Length), value.Length);
            if (bound != 0)
                *(int*)at = value.Length;
        }
    }

    /// <summary>An array of that length; or with zero, a list.</summary>
    public sealed unsafe class SequenceCodec<T> : Codec<T[]>
    {
        internal readonly Codec<T> Item;
        readonly int length;

        public SequenceCodec(Codec<T> item, int length) : base(length != 0 ? length * item.Size : sizeof(Slot))
        {
            Item = item;
            this.length = length;
        }

        internal int Count(IntPtr at) => length != 0 ? length : ((Slot*)at)->Count;

        internal T ReadItem(Client client, IntPtr at, int index) =>
            Item.Read(client, (length != 0 ? at : ((Slot*)at)->Items) + index * Item.Size);

        public override T[] Read(Client client, IntPtr at)
        {
            T[] items = Count(at) == 0 ? Array.Empty<T>() : new T[Count(at)];
            for (int i = 0; i < items.Length; i++)
                items[i] = ReadItem(client, at, i);
            return items;
        }

        public override void Write(Client client, IntPtr at, T[] value)
        {
            int count = value?.Length ?? 0;
            if (length != 0 && count != length)
                throw new EntdefException(Status.Argument, $"it takes {length} items, and not {count}");
            IntPtr items = length != 0 ? at : OpenSlot(client, at, count, (long)count * Item.Size);
            for (int i = 0; i < count; i++)
                Item.Write(client, items + i * Item.Size, value[i]);
        }
    }

    public sealed unsafe class MapCodec<TKey, TValue> : Codec<Dictionary<TKey, TValue>>
    {
        internal readonly SequenceCodec<KeyValuePair<TKey, TValue>> Entries;
        internal readonly Codec<TKey> SearchKey;
        internal readonly Codec<TValue> Value;

        public MapCodec(Codec<TKey> key, Codec<TValue> value, int offset, int size) : base(sizeof(Slot))
        {
            SearchKey = TextCodec.Unbounded as Codec<TKey> ?? key;
            Value = value;
            Entries = new SequenceCodec<KeyValuePair<TKey, TValue>>(new CustomCodec<KeyValuePair<TKey, TValue>>(
                size,
                (client, at) => new KeyValuePair<TKey, TValue>(key.Read(client, at), value.Read(client, at + offset)),
                (client, at, entry) =>
                {
                    key.Write(client, at, entry.Key);
                    value.Write(client, at + offset, entry.Value);
                }), 0);
        }

        public override Dictionary<TKey, TValue> Read(Client client, IntPtr at)
        {
            var map = new Dictionary<TKey, TValue>(Entries.Count(at));
            foreach (var entry in Entries.Read(client, at))
                map.Add(entry.Key, entry.Value);
            return map;
        }

        public override void Write(Client client, IntPtr at, Dictionary<TKey, TValue> value) =>
            Entries.Write(client, at, value == null ? null : new List<KeyValuePair<TKey, TValue>>(value).ToArray());
    }

    public static class Optional
    {
        public static Codec<T?> OfValue<T>(Codec<T> item, int offset, int size) where T : struct =>
            new CustomCodec<T?>(
                size,
                (client, at) => BoolCodec.Only.Read(client, at) ? item.Read(client, at + offset) : default(T?),
                (client, at, value) =>
                {
                    BoolCodec.Only.Write(client, at, value.HasValue);
                    if (value.HasValue)
                        item.Write(client, at + offset, value.Value);
                });

        public static Codec<T> OfObject<T>(Codec<T> item, int offset, int size) where T : class =>
            new CustomCodec<T>(
                size,
                (client, at) => BoolCodec.Only.Read(client, at) ? item.Read(client, at + offset) : null,
                (client, at, value) =>
                {
                    BoolCodec.Only.Write(client, at, value != null);
                    if (value != null)
                        item.Write(client, at + offset, value);
                });
    }
}
