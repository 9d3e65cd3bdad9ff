using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace Salbridge.Core
{
    /// <summary>The self-test's card, which covers the top left quarter of an otherwise black view.</summary>
    public static class TestCard
    {
        public const Label CardLabel = Label.TrafficSign;
        public const float DistanceM = 2, FovDeg = 90;
        public static readonly byte[] Colour = { 200, 110, 40, 255 };

        public static Panel Before(in Placement camera) =>
            new Panel(camera.Moved(-DistanceM / 2, DistanceM / 2, DistanceM), DistanceM, DistanceM);

        /// <summary>What is wrong with a square plate that shows the card.</summary>
        public static List<string> Faults(Plate plate, int instance)
        {
            Images images = new Images(plate).Develop(plate);
            int[] corners = Enumerable.Range(0, 4)
                .Select(i => (1 + i / 2 * 2) * plate.Height / 4 * plate.Width + (1 + i % 2 * 2) * plate.Width / 4)
                    .ToArray();
            Vector3 Rgb(byte[] bytes, int pixel) =>
                new Vector3(bytes[3 * pixel], bytes[3 * pixel + 1], bytes[3 * pixel + 2]);
            var faults = new List<string>();
            int Find(string image, Func<int, bool> holdsCard)
            {
                int corner = Array.FindIndex(corners, pixel => holdsCard(pixel));
                string[] places =
                    { "does not show the card", null, "is mirrored", "is upside down", "is turned half round" };
                if (corner != 0) faults.Add($"The {image} image {places[corner + 1]}.");
                return corner < 0 ? -1 : corners[corner];
            }

            if (Find("colour", pixel => Rgb(images.Parts[0], pixel).Length() > 40) is int lit and >= 0)
            {
                Vector3 seen = Rgb(images.Parts[0], lit), wanted = Rgb(Colour, 0);
                string numbers =
                    $"The card's colour is ({seen.X}, {seen.Y}, {seen.Z}), not ({wanted.X}, {wanted.Y}, {wanted.Z})";
                if (seen.Z > seen.X) faults.Add($"{numbers}: red and blue are swapped.");
                else if (Vector3.Distance(seen, wanted) > 8)
                    faults.Add($"{numbers}: the colour space is wrong, or an effect changes it.");
            }
            if (Find("label", pixel => images.Parts[1][pixel] != (byte)Label.Sky) is int shape and >= 0)
            {
                if (images.Parts[1][shape] != (byte)CardLabel || images.InstanceAt(shape) != instance)
                    faults.Add("The card's class or instance is changed on its way.");
                if (!(Math.Abs(images.DepthAt(shape) - DistanceM) < 0.01f))
                    faults.Add(FormattableString.Invariant(
                        $"The card's depth is {images.DepthAt(shape):0.###} m, not {DistanceM}."));
            }
            return faults;
        }
    }
}
