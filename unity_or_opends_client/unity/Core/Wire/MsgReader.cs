using System;
using System.Buffers.Binary;
using System.IO;
using System.Text;

namespace Salbridge.Core
{
    /// <summary>Reads msgpack as null, bool, long, double, string, byte[], object[] and <see cref="Fields"/>.</summary>
    internal sealed class MsgReader
    {
        const int Deepest = 32;
        readonly byte[] bytes;
        int at;

        MsgReader(byte[] bytes) => this.bytes = bytes;

        public static Fields Read(byte[] bytes) =>
            new MsgReader(bytes).Value(0) as Fields ?? throw new InvalidDataException("the header is not a map");

        int Fitting(long count) =>
            count <= bytes.Length - at ? (int)count : throw new InvalidDataException("the header is cut short");

        ReadOnlySpan<byte> Take(long count)
        {
            var taken = new ReadOnlySpan<byte>(bytes, at, Fitting(count));
            at += taken.Length;
            return taken;
        }

        long Unsigned(int size)
        {
            long value = 0;
            foreach (byte part in Take(size)) value = value << 8 | part;
            return value;
        }

        long Signed(int size) => Unsigned(size) << (64 - 8 * size) >> (64 - 8 * size);

        object Value(int depth)
        {
            if (depth > Deepest) throw new InvalidDataException("the header is nested too deeply");
            int marker = Take(1)[0];
            return marker switch
            {
                < 0x80 or >= 0xe0 => (object)(long)(sbyte)marker,
                < 0x90 => Map(marker & 0x0f, depth),
                < 0xa0 => List(marker & 0x0f, depth),
                < 0xc0 => Encoding.UTF8.GetString(Take(marker & 0x1f)),
                0xc0 or 0xc1 => null,
                < 0xc4 => marker == 0xc3,
                < 0xc7 => Take(Unsigned(1 << (marker - 0xc4))).ToArray(),
                < 0xca => Take(1 + Unsigned(1 << (marker - 0xc7))).ToArray(),
                0xca => (double)BitConverter.Int32BitsToSingle(BinaryPrimitives.ReadInt32BigEndian(Take(4))),
                0xcb => BitConverter.Int64BitsToDouble(Unsigned(8)),
                < 0xd0 => Unsigned(1 << (marker - 0xcc)),
                < 0xd4 => Signed(1 << (marker - 0xd0)),
                < 0xd9 => Take(1 + (1 << (marker - 0xd4))).ToArray(),
                < 0xdc => Encoding.UTF8.GetString(Take(Unsigned(1 << (marker - 0xd9)))),
                < 0xde => List(Unsigned(2 << (marker - 0xdc)), depth),
                _ => Map(Unsigned(2 << (marker - 0xde)), depth),
            };
        }

        object[] List(long count, int depth)
        {
            var items = new object[Fitting(count)];
            for (int i = 0; i < items.Length; i++) items[i] = Value(depth + 1);
            return items;
        }

        Fields Map(long count, int depth)
        {
            var map = new Fields();
            for (; count > 0; count--)
            {
                object key = Value(depth + 1), value = Value(depth + 1);
                if (key is string name) map[name] = value;
            }
            return map;
        }
    }
}
