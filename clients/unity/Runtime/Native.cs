// The functions of <entdef/client.h>, and those of <entdef/replica.h> that only ask.
using System;
using System.Runtime.InteropServices;

namespace Entdef
{
    internal enum EventKind
    {
        ValueChanged, ItemInserted, ItemRemoved, ItemChanged, Enter, Leave, Change, Level, Space, Call, Reply
    }

    [StructLayout(LayoutKind.Explicit, Size = 48)]
    internal struct Event
    {
        [FieldOffset(0)] internal EventKind Kind;
        [FieldOffset(4)] internal int Type;
        [FieldOffset(8)] internal int Slot;
        [FieldOffset(12)] internal int Index;
        [FieldOffset(16)] internal int Item;
        [FieldOffset(20)] internal Status Status;
        [FieldOffset(24)] internal IntPtr Entity;
        [FieldOffset(32)] internal IntPtr Old;
        [FieldOffset(40)] internal IntPtr Now;
    }

    /// <summary>Any text, bytes, list or map that has no bound on its size in memory.</summary>
    [StructLayout(LayoutKind.Explicit, Size = 16)]
    internal struct Slot
    {
        [FieldOffset(0)] internal IntPtr Items;
        [FieldOffset(8)] internal int Count;
    }

    internal static unsafe class Native
    {
#if ENABLE_IL2CPP && !UNITY_EDITOR
        const string Library = "__Internal"; // IL2CPP compiles the package's C into the player
#else
        const string Library = "entdef-client";
#endif
        const CallingConvention C = CallingConvention.Cdecl;

        [StructLayout(LayoutKind.Explicit, Size = 16)]
        internal struct Packet
        {
            [FieldOffset(0)] internal IntPtr Bytes;
            [FieldOffset(8)] internal int Size;
            [FieldOffset(12)] internal int Lane;
        }

        /// <summary>An ent_entity.</summary>
        [StructLayout(LayoutKind.Explicit, Size = 32)]
        internal struct Header
        {
            [FieldOffset(16)] internal ulong Id;
            [FieldOffset(24)] internal int Slot;
        }

        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr ent_status_text(Status status);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr ent_client_create(byte[] schema, UIntPtr size, uint maxPacketBytes);
        [DllImport(Library, CallingConvention = C)]
        internal static extern void ent_client_destroy(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr ent_client_replica(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr ent_client_scratch(IntPtr client, UIntPtr size);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status ent_client_receive(IntPtr client, byte* bytes, UIntPtr size);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Packet* ent_client_next_packet(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        internal static extern int ent_client_event_count(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Event* ent_client_events(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        internal static extern void ent_client_listen(IntPtr client, EventKind kind);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status ent_client_watch(IntPtr client, int type, int alias);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte ent_client_is_dirty(IntPtr entity, int alias);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr ent_client_find_value(IntPtr client, IntPtr entity, int alias, IntPtr key);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status ent_client_call(IntPtr client, IntPtr entity, int method, IntPtr arguments, int tag);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Time* ent_client_clock(IntPtr client, double seconds, double ticksPerSecond);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr ent_client_sample(IntPtr client, IntPtr entity, int alias, double tick);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status ent_replica_status(IntPtr replica);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr ent_replica_error(IntPtr replica);
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr ent_replica_world(IntPtr replica);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Header* ent_replica_owned(IntPtr replica);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte ent_replica_owns(IntPtr replica, IntPtr entity);
        [DllImport(Library, CallingConvention = C)]
        internal static extern int ent_replica_level(IntPtr replica, IntPtr entity);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte ent_replica_holds(IntPtr replica, IntPtr entity, int alias);
        [DllImport(Library, CallingConvention = C)]
        internal static extern byte ent_replica_is_current(IntPtr replica, IntPtr entity, int alias);
        [DllImport(Library, CallingConvention = C)]
        internal static extern uint ent_replica_last_call(IntPtr replica, IntPtr entity);
        [DllImport(Library, CallingConvention = C)]
        internal static extern ulong ent_replica_tick(IntPtr replica);
        [DllImport(Library, CallingConvention = C)]
        internal static extern ulong ent_replica_entity_tick(IntPtr replica, IntPtr entity);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Header* ent_world_find(IntPtr world, ulong id);
        [DllImport(Library, CallingConvention = C)]
        internal static extern uint ent_entity_space(IntPtr entity);
    }
}
