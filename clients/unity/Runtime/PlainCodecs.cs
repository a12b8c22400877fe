// The values that are copied as they lie. One generic class would need C# 7.3, which Mono's compiler lacks.
using System;

namespace Entdef.Codecs
{
    public sealed unsafe class BoolCodec : Codec<bool>
    {
        public static readonly BoolCodec Only = new BoolCodec();
        BoolCodec() : base(sizeof(bool)) { }
        public override bool Read(Client client, IntPtr at) => *(bool*)at;
        public override void Write(Client client, IntPtr at, bool value) => *(bool*)at = value;
    }

    public sealed unsafe class I8Codec : Codec<sbyte>
    {
        public static readonly I8Codec Only = new I8Codec();
        I8Codec() : base(sizeof(sbyte)) { }
        public override sbyte Read(Client client, IntPtr at) => *(sbyte*)at;
        public override void Write(Client client, IntPtr at, sbyte value) => *(sbyte*)at = value;
    }

    public sealed unsafe class I16Codec : Codec<short>
    {
        public static readonly I16Codec Only = new I16Codec();
        I16Codec() : base(sizeof(short)) { }
        public override short Read(Client client, IntPtr at) => *(short*)at;
        public override void Write(Client client, IntPtr at, short value) => *(short*)at = value;
    }

    public sealed unsafe class I32Codec : Codec<int>
    {
        public static readonly I32Codec Only = new I32Codec();
        I32Codec() : base(sizeof(int)) { }
        public override int Read(Client client, IntPtr at) => *(int*)at;
        public override void Write(Client client, IntPtr at, int value) => *(int*)at = value;
    }

    public sealed unsafe class I64Codec : Codec<long>
    {
        public static readonly I64Codec Only = new I64Codec();
        I64Codec() : base(sizeof(long)) { }
        public override long Read(Client client, IntPtr at) => *(long*)at;
        public override void Write(Client client, IntPtr at, long value) => *(long*)at = value;
    }

    public sealed unsafe class U8Codec : Codec<byte>
    {
        public static readonly U8Codec Only = new U8Codec();
        U8Codec() : base(sizeof(byte)) { }
        public override byte Read(Client client, IntPtr at) => *(byte*)at;
        public override void Write(Client client, IntPtr at, byte value) => *(byte*)at = value;
    }

    public sealed unsafe class U16Codec : Codec<ushort>
    {
        public static readonly U16Codec Only = new U16Codec();
        U16Codec() : base(sizeof(ushort)) { }
        public override ushort Read(Client client, IntPtr at) => *(ushort*)at;
        public override void Write(Client client, IntPtr at, ushort value) => *(ushort*)at = value;
    }

    public sealed unsafe class U32Codec : Codec<uint>
    {
        public static readonly U32Codec Only = new U32Codec();
        U32Codec() : base(sizeof(uint)) { }
        public override uint Read(Client client, IntPtr at) => *(uint*)at;
        public override void Write(Client client, IntPtr at, uint value) => *(uint*)at = value;
    }

    public sealed unsafe class U64Codec : Codec<ulong>
    {
        public static readonly U64Codec Only = new U64Codec();
        U64Codec() : base(sizeof(ulong)) { }
        public override ulong Read(Client client, IntPtr at) => *(ulong*)at;
        public override void Write(Client client, IntPtr at, ulong value) => *(ulong*)at = value;
    }

    public sealed unsafe class F32Codec : Codec<float>
    {
        public static readonly F32Codec Only = new F32Codec();
        F32Codec() : base(sizeof(float)) { }
        public override float Read(Client client, IntPtr at) => *(float*)at;
        public override void Write(Client client, IntPtr at, float value) => *(float*)at = value;
    }

    public sealed unsafe class F64Codec : Codec<double>
    {
        public static readonly F64Codec Only = new F64Codec();
        F64Codec() : base(sizeof(double)) { }
        public override double Read(Client client, IntPtr at) => *(double*)at;
        public override void Write(Client client, IntPtr at, double value) => *(double*)at = value;
    }

    public sealed unsafe class Vec2Codec : Codec<Vec2>
    {
        public static readonly Vec2Codec Only = new Vec2Codec();
        Vec2Codec() : base(sizeof(Vec2)) { }
        public override Vec2 Read(Client client, IntPtr at) => *(Vec2*)at;
        public override void Write(Client client, IntPtr at, Vec2 value) => *(Vec2*)at = value;
    }

    public sealed unsafe class Vec3Codec : Codec<Vec3>
    {
        public static readonly Vec3Codec Only = new Vec3Codec();
        Vec3Codec() : base(sizeof(Vec3)) { }
        public override Vec3 Read(Client client, IntPtr at) => *(Vec3*)at;
        public override void Write(Client client, IntPtr at, Vec3 value) => *(Vec3*)at = value;
    }

    public sealed unsafe class Vec4Codec : Codec<Vec4>
    {
        public static readonly Vec4Codec Only = new Vec4Codec();
        Vec4Codec() : base(sizeof(Vec4)) { }
        public override Vec4 Read(Client client, IntPtr at) => *(Vec4*)at;
        public override void Write(Client client, IntPtr at, Vec4 value) => *(Vec4*)at = value;
    }

    public sealed unsafe class QuatCodec : Codec<Quat>
    {
        public static readonly QuatCodec Only = new QuatCodec();
        QuatCodec() : base(sizeof(Quat)) { }
        public override Quat Read(Client client, IntPtr at) => *(Quat*)at;
        public override void Write(Client client, IntPtr at, Quat value) => *(Quat*)at = value;
    }

    public sealed unsafe class Mat3Codec : Codec<Mat3>
    {
        public static readonly Mat3Codec Only = new Mat3Codec();
        Mat3Codec() : base(sizeof(Mat3)) { }
        public override Mat3 Read(Client client, IntPtr at) => *(Mat3*)at;
        public override void Write(Client client, IntPtr at, Mat3 value) => *(Mat3*)at = value;
    }

    public sealed unsafe class Mat4Codec : Codec<Mat4>
    {
        public static readonly Mat4Codec Only = new Mat4Codec();
        Mat4Codec() : base(sizeof(Mat4)) { }
        public override Mat4 Read(Client client, IntPtr at) => *(Mat4*)at;
        public override void Write(Client client, IntPtr at, Mat4 value) => *(Mat4*)at = value;
    }
}
