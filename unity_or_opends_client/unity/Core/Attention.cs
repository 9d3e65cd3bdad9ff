using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Salbridge.Core
{
    /// <summary>Predicted attention for one frame.</summary>
    public sealed class Attention
    {
        readonly byte[] mean, variance;

        public readonly string Camera;
        public readonly long TimeNs;
        public readonly int Width, Height;
        /// <summary>x and y in the frame's pixels, and the mean there. The strongest is first.</summary>
        public readonly Vector3[] Peaks;
        /// <summary>The share of attention on each instance id, and on each class id.</summary>
        public readonly Dictionary<int, float> Objects, Classes;
        /// <summary>Whether the model learnt from synthetic gaze.</summary>
        public readonly bool Synthetic;
        /// <summary>What the frame was rendered with.</summary>
        public readonly View View;
        /// <summary>The mean as an RGBA picture, bottom row first. Only the participant's camera has one.</summary>
        public readonly byte[] Heat;

        /// <summary>Rows from the top left, which span the whole frame.</summary>
        public ReadOnlySpan<float> Mean => MemoryMarshal.Cast<byte, float>(mean);
        public ReadOnlySpan<float> Variance => MemoryMarshal.Cast<byte, float>(variance);

        internal Attention(Fields fields, List<byte[]> message, View view)
        {
            (Camera, TimeNs, View) = (fields.NeededText("camera"), fields.NeededInteger("time_ns"), view);
            Fields[] parts = fields.Maps("parts").ToArray();
            for (int i = 0; i < parts.Length && i + 1 < message.Count; i++)
            {
                if (parts[i].Text("name") == "variance") variance = message[i + 1];
                if (parts[i].Text("name") != "mean") continue;
                float[] shape = parts[i].Numbers("shape", 2);
                (mean, Height, Width) = (message[i + 1], (int)shape[0], (int)shape[1]);
            }
            if (Width < 1 || mean.Length != 4L * Width * Height || variance?.Length != mean.Length)
                throw new InvalidDataException("the maps do not fit their shape");
            Peaks = fields.Rows("peaks", 3).Select(row => new Vector3(row[0], row[1], row[2])).ToArray();
            Objects = fields.Rows("objects", 2).ToDictionary(row => (int)row[0], row => row[1]);
            Classes = fields.Rows("classes", 2).ToDictionary(row => (int)row[0], row => row[1]);
            Synthetic = fields.Flag("synthetic") ?? false;
            if (Camera == View.HeadCamera) Heat = Paint();
        }

        byte[] Paint()
        {
            ReadOnlySpan<float> values = Mean;
            float peak = 1e-30f;
            foreach (float value in values) peak = Math.Max(peak, value);
            var pixels = new byte[4 * values.Length];
            for (int i = 0; i < values.Length; i++)
            {
                float level = Math.Max(0, values[i] / peak);
                int at = 4 * ((Height - 1 - i / Width) * Width + i % Width);
                pixels[at] = (byte)(190 + 65 * level);
                pixels[at + 1] = (byte)(40 + 215 * level);
                pixels[at + 2] = 80;
                pixels[at + 3] = (byte)Math.Min(510 * level, 180);
            }
            return pixels;
        }
    }
}
