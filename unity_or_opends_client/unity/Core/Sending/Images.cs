using System.Runtime.InteropServices;

namespace Salbridge.Core
{
    /// <summary>A frame's binary parts, as the bridge takes them.</summary>
    internal sealed class Images
    {
        static readonly (string name, string dtype, int bytes)[] Kinds =
            { ("rgb", "uint8", 3), ("classes", "uint8", 1), ("instances", "uint16", 2), ("depth", "float32", 4) };

        public readonly int Width, Height;
        public readonly byte[][] Parts;
        public readonly long Bytes;

        public Images(Plate plate)
        {
            (Width, Height) = (plate.Width, plate.Height);
            Parts = new byte[CountFor(plate)][];
            for (int i = 0; i < Parts.Length; i++)
                Bytes += (Parts[i] = new byte[Width * Height * Kinds[i].bytes]).Length;
        }

        static int CountFor(Plate plate) => plate.Shapes == default ? 1 : Kinds.Length;

        public bool Fits(Plate plate) => (Width, Height, Parts.Length) == (plate.Width, plate.Height, CountFor(plate));

        public unsafe Images Develop(Plate plate)
        {
            fixed (byte* rgb = Parts[0])
            {
                byte* to = rgb;
                for (int row = Height - 1; row >= 0; row--)
                {
                    byte* from = (byte*)plate.Colour + 4L * row * Width;
                    for (byte* end = from + 4 * Width; from < end; from += 4, to += 3)
                    {
                        *(ushort*)to = *(ushort*)from;
                        to[2] = from[2];
                    }
                }
            }
            if (Parts.Length == 1) return this;
            fixed (byte* classes = Parts[1], instances = Parts[2], depth = Parts[3])
            {
                for (int row = Height - 1, at = 0; row >= 0; row--)
                {
                    float* from = (float*)plate.Shapes + 2L * row * Width;
                    for (float* end = from + 2 * Width; from < end; from += 2, at++)
                    {
                        int code = (int)from[0];
                        classes[at] = from[1] > 0 ? (byte)(code >> 16) : (byte)Label.Sky;
                        ((ushort*)instances)[at] = (ushort)code;
                        ((int*)depth)[at] = ((int*)from)[1];
                    }
                }
            }
            return this;
        }

        public int InstanceAt(int pixel) => MemoryMarshal.Cast<byte, ushort>(Parts[2])[pixel];

        public float DepthAt(int pixel) => MemoryMarshal.Cast<byte, float>(Parts[3])[pixel];

        public void Describe(MsgWriter writer)
        {
            writer.Key("parts").List(Parts.Length);
            for (int i = 0; i < Parts.Length; i++)
            {
                int[] shape = i == 0 ? new[] { Height, Width, 3 } : new[] { Height, Width };
                var (name, dtype, _) = Kinds[i];
                writer.Any(new Fields { ["name"] = name, ["encoding"] = "raw", ["dtype"] = dtype, ["shape"] = shape });
            }
        }
    }
}
