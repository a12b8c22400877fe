// Each lies in memory as the runtime's own does.
using System;

namespace Entdef
{
    public struct Vec2
    {
        public float X, Y;

        public Vec2(float x, float y) { X = x; Y = y; }
    }

    public struct Vec3
    {
        public float X, Y, Z;

        public Vec3(float x, float y, float z) { X = x; Y = y; Z = z; }
    }

    public struct Vec4
    {
        public float X, Y, Z, W;

        public Vec4(float x, float y, float z, float w) { X = x; Y = y; Z = z; W = w; }
    }

    public struct Quat
    {
        public float X, Y, Z, W;

        public Quat(float x, float y, float z, float w) { X = x; Y = y; Z = z; W = w; }
    }

    public unsafe struct Mat3
    {
        fixed float lanes[9];

        public float this[int lane]
        {
            get { fixed (float* all = lanes) return all[Lanes.Check(lane, 9)]; }
            set { fixed (float* all = lanes) all[Lanes.Check(lane, 9)] = value; }
        }
    }

    public unsafe struct Mat4
    {
        fixed float lanes[16];

        public float this[int lane]
        {
            get { fixed (float* all = lanes) return all[Lanes.Check(lane, 16)]; }
            set { fixed (float* all = lanes) all[Lanes.Check(lane, 16)] = value; }
        }
    }

    internal static class Lanes
    {
        internal static int Check(int lane, int count) =>
            (uint)lane < count ? lane : throw new ArgumentOutOfRangeException(nameof(lane));
    }
}
