// How generated code describes a schema, and names its fields and methods.
using System;
using Entdef.Codecs;

namespace Entdef
{
    public abstract class Schema
    {
        internal readonly byte[] Bytes;
        internal readonly EntityType[] Types;

        /// <summary>The bytes are what `entdef gen --client --binary` writes, in base 64.</summary>
        protected Schema(string bytes, params EntityType[] types)
        {
            Bytes = Convert.FromBase64String(bytes);
            Types = types;
            foreach (EntityType type in types)
                type.Inherit(type.Parent < 0 ? Array.Empty<Instance>() : types[type.Parent].Instances);
        }
    }

    public sealed class EntityType
    {
        internal Type Class;
        internal Func<Entity> Create;
        internal int Parent;
        internal Instance[] Instances;

        /// <summary>The parent is an index, or -1. The instances are those that it adds.</summary>
        public static EntityType Of<T>(Func<T> create, int parent, params Instance[] instances) where T : Entity =>
            new EntityType { Class = typeof(T), Create = create, Parent = parent, Instances = instances };

        internal void Inherit(Instance[] inherited)
        {
            var all = new Instance[inherited.Length + Instances.Length];
            inherited.CopyTo(all, 0);
            Instances.CopyTo(all, inherited.Length);
            Instances = all;
        }
    }

    /// <summary>One component in one type of entity.</summary>
    public sealed class Instance
    {
        internal Type Class;
        internal int FirstField, FirstMethod;
        Func<Part> create;
        int offset;

        public static Instance Of<T>(Func<T> create, int offset, int firstField, int firstMethod) where T : Part =>
            new Instance { Class = typeof(T), create = create, offset = offset, FirstField = firstField, FirstMethod = firstMethod };

        internal Part CreateIn(Entity entity)
        {
            Part part = create();
            part.Client = entity.Client;
            part.Root = entity;
            part.Offset = offset;
            part.FirstField = FirstField;
            part.FirstMethod = FirstMethod;
            return part;
        }
    }

    /// <summary>Names a field of THolder. Its index counts from the holder's first.</summary>
    public abstract class Field<THolder>
    {
        internal readonly int Index;

        private protected Field(int index) { Index = index; }
    }

    public class ValueField<THolder, T> : Field<THolder>
    {
        internal readonly Codec<T> Codec;

        public ValueField(int index, Codec<T> codec) : base(index) { Codec = codec; }
    }

    /// <summary>One that is @volatile or a @position.</summary>
    public sealed class SampledField<THolder, T> : ValueField<THolder, T>
    {
        public SampledField(int index, Codec<T> codec) : base(index, codec) { }
    }

    public sealed class ListField<THolder, T> : Field<THolder>
    {
        internal readonly Codec<T> Item;

        public ListField(int index, SequenceCodec<T> codec) : base(index) { Item = codec.Item; }
    }

    public sealed class MapField<THolder, TKey, TValue> : Field<THolder>
    {
        internal readonly MapCodec<TKey, TValue> Codec;

        public MapField(int index, MapCodec<TKey, TValue> codec) : base(index) { Codec = codec; }
    }

    /// <summary>Names a @client method. TArguments is a struct of its arguments.</summary>
    public sealed class Method<THolder, TArguments>
    {
        internal readonly int Index;
        internal readonly Func<Client, IntPtr, TArguments> Read;

        public Method(int index, Func<Client, IntPtr, TArguments> read)
        {
            Index = index;
            Read = read;
        }
    }
}
