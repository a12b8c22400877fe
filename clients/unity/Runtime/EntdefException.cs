using System;

namespace Entdef
{
    /// <summary>A status of the C runtime: NotFound is ENT_ERR_NOT_FOUND.</summary>
    public enum Status
    {
        Ok, Memory, Argument, Range, TooLong, Text, Full, NotFound, Duplicate, Truncated, Malformed, Limit,
        Stale, Version, Incompatible, Timeout, State, Io, ReadOnly, Peer, Elsewhere
    }

    public sealed class EntdefException : Exception
    {
        public Status Status { get; }

        public EntdefException(Status status, string message, Exception cause = null) : base(message, cause)
        {
            Status = status;
        }
    }
}
