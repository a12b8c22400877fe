using System;
using System.Collections.Generic;
using System.Text;

namespace Entdef
{
    /// <summary>Gives the same string for the same text, so that reading a name in each frame makes no garbage.</summary>
    internal sealed unsafe class TextCache
    {
        const int MostChars = 1 << 20; // in all, after which it starts afresh
        const int CharsOfEntry = 32;
        readonly Dictionary<ulong, string> byHash = new Dictionary<ulong, string>();
        char[] decoded = new char[64];
        int heldChars;

        /// <summary>Of UTF-8 that ends in a NUL.</summary>
        internal string Get(IntPtr text)
        {
            var bytes = (byte*)text;
            ulong hash = 14695981039346656037;
            int size = 0;
            for (; bytes != null && bytes[size] != 0; size++)
                hash = unchecked((hash ^ bytes[size]) * 1099511628211);
            if (size == 0)
                return "";
            if (size > MostChars)
                return Encoding.UTF8.GetString(bytes, size);
            if (decoded.Length < size)
                decoded = new char[2 * size];
            int count;
            fixed (char* chars = decoded)
                count = Encoding.UTF8.GetChars(bytes, size, chars, decoded.Length);
            if (byHash.TryGetValue(hash, out string known) && IsDecoded(known, count))
                return known;
            if (heldChars > MostChars)
            {
                byHash.Clear();
                heldChars = 0;
            }
            heldChars += count + CharsOfEntry;
            return byHash[hash] = new string(decoded, 0, count);
        }

        bool IsDecoded(string known, int count)
        {
            int same = 0;
            while (known.Length == count && same < count && known[same] == decoded[same])
                same++;
            return same == count;
        }
    }
}
