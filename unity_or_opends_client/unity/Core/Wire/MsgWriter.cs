using System;
using System.Buffers.Binary;
using System.Collections;
using System.Numerics;
using System.Text;

namespace Salbridge.Core
{
    /// <summary>Writes msgpack into a buffer that it reuses.</summary>
    internal sealed class MsgWriter
    {
        byte[] bytes = new byte[4096];
        int length, mapAt, keys;

        public ArraySegment<byte> Written => new ArraySegment<byte>(bytes, 0, length);

        public void Clear() => length = 0;

        Span<byte> Take(int count)
        {
            if (length + count > bytes.Length) Array.Resize(ref bytes, 2 * (length + count));
            length += count;
            return bytes.AsSpan(length - count, count);
        }

        Span<byte> Take(byte marker, int count)
        {
            Take(1)[0] = marker;
            return Take(count);
        }

        /// <summary>Give the result to <see cref="EndMap"/>.</summary>
        public (int, int) BeginMap()
        {
            var outer = (mapAt, keys);
            Take(0xde, 2);
            (mapAt, keys) = (length - 2, 0);
            return outer;
        }

        public void EndMap((int, int) outer)
        {
            BinaryPrimitives.WriteUInt16BigEndian(bytes.AsSpan(mapAt), checked((ushort)keys));
            (mapAt, keys) = outer;
        }

        public MsgWriter Key(string name)
        {
            keys++;
            Write(name);
            return this;
        }

        public void List(int count)
        {
            if (count < 16) Take((byte)(0x90 | count), 0);
            else BinaryPrimitives.WriteInt32BigEndian(Take(0xdd, 4), count);
        }

        public void Write(bool value) => Take(value ? (byte)0xc3 : (byte)0xc2, 0);

        public void Write(long value)
        {
            if (value >= 0 && value < 128) Take((byte)value, 0);
            else BinaryPrimitives.WriteInt64BigEndian(Take(0xd3, 8), value);
        }

        public void Write(float value) =>
            BinaryPrimitives.WriteInt32BigEndian(Take(0xca, 4), BitConverter.SingleToInt32Bits(value));

        public void Write(string text)
        {
            int count = Encoding.UTF8.GetByteCount(text);
            if (count < 32) Take((byte)(0xa0 | count), 0);
            else BinaryPrimitives.WriteInt32BigEndian(Take(0xdb, 4), count);
            Take(count);
            Encoding.UTF8.GetBytes(text, 0, text.Length, bytes, length - count);
        }

        public void Write(Vector3 vector)
        {
            List(3);
            Write(vector.X);
            Write(vector.Y);
            Write(vector.Z);
        }

        public void Write(Quaternion rotation)
        {
            List(4);
            Write(rotation.X);
            Write(rotation.Y);
            Write(rotation.Z);
            Write(rotation.W);
        }

        /// <summary>Writes whatever <see cref="MsgReader"/> gives.</summary>
        public void Any(object value)
        {
            switch (value)
            {
                case null: Take(0xc0, 0); break;
                case bool flag: Write(flag); break;
                case int number: Write(number); break;
                case long number: Write(number); break;
                case float number: Write(number); break;
                case double number:
                    BinaryPrimitives.WriteInt64BigEndian(Take(0xcb, 8), BitConverter.DoubleToInt64Bits(number));
                    break;
                case string text: Write(text); break;
                case Vector3 vector: Write(vector); break;
                case Quaternion rotation: Write(rotation); break;
                case byte[] binary:
                    BinaryPrimitives.WriteInt32BigEndian(Take(0xc6, 4), binary.Length);
                    binary.CopyTo(Take(binary.Length));
                    break;
                case IDictionary map:
                    var outer = BeginMap();
                    foreach (DictionaryEntry field in map) Key((string)field.Key).Any(field.Value);
                    EndMap(outer);
                    break;
                case ICollection items:
                    List(items.Count);
                    foreach (object item in items) Any(item);
                    break;
                default: throw new ArgumentException($"A {value.GetType().Name} cannot be sent.");
            }
        }

        public void Optional(string name, object value)
        {
            if (value != null) Key(name).Any(value);
        }
    }
}
