using System;

namespace Salbridge.Core
{
    /// <summary>
    /// The memory that an engine reads one frame back into. Rows come bottom first. Its owner must neither write to it
    /// nor free it between <see cref="Client.EndFrame"/> and the moment at which it stops being <see cref="Busy"/>.
    /// </summary>
    public sealed class Plate
    {
        public readonly int Width, Height;
        internal readonly IntPtr Colour, Shapes;
        internal volatile bool InUse;
        internal Entry Entry;
        internal long Seq;

        /// <param name="colour">Four bytes a pixel: red, green, blue, and one that is ignored.</param>
        /// <param name="shapes">
        /// Two floats a pixel: <see cref="Code"/>, and metres of depth, which is 0 for the sky. A null pointer sends
        /// colour alone.
        /// </param>
        public Plate(int width, int height, IntPtr colour, IntPtr shapes)
        {
            if (Math.Min(width, height) < 1 || Math.Max(width, height) > 8192)
                throw new ArgumentException($"A frame has 1 to 8192 pixels a side, not {width} by {height}.");
            (Width, Height, Colour, Shapes) = (width, height, colour, shapes);
        }

        public bool Busy => InUse;

        /// <summary>Class and instance as one number, which a float holds exactly.</summary>
        public static float Code(Label label, int instance) => (int)label << 16 | instance;
    }
}
