// What generated classes are built on. No generated name starts with an underscore and a letter.
using System;
using System.Threading.Tasks;
using Entdef.Codecs;

namespace Entdef
{
    /// <summary>An entity, or one component of one.</summary>
    public abstract class Holder
    {
        internal Client Client;
        internal Entity Root;
        internal int Offset, FirstField, FirstMethod;

        internal IntPtr AddressOf(int offset)
        {
            IntPtr address = Root.Address;
            return address != IntPtr.Zero ? address + (Offset + offset) : ThrowGone();
        }

        IntPtr ThrowGone() => throw new EntdefException(Status.NotFound, $"entity {Root.Id} has left");

        protected Client _client => Client;
        protected IntPtr _at(int offset) => AddressOf(offset);

        /// <summary>Room for a call's arguments.</summary>
        protected IntPtr _room(int size) => Root.AddressOf(0) != IntPtr.Zero ? Client.Scratch(size) : IntPtr.Zero;
        protected void _call(int method, IntPtr arguments) => Client.Call(this, method, arguments, 0);
        protected Task<T> _ask<T>(int method, IntPtr arguments, Codec<T> reply) => Client.Ask(this, method, arguments, reply);
    }

    public abstract class Entity : Holder
    {
        internal IntPtr Address; // zero once it has been freed
        internal Instance[] Instances;
        Part[] parts;

        public ulong Id { get; internal set; }
        /// <summary>False once it has left. Its fields can be read until the listeners of that packet have run.</summary>
        public bool IsAlive { get; internal set; }

        protected internal Part _part(int index)
        {
            parts = parts ?? new Part[Instances.Length];
            return parts[index] ?? (parts[index] = Instances[index].CreateIn(this));
        }
    }

    public abstract class Part : Holder
    {
        public Entity Entity => Root;
    }
}
