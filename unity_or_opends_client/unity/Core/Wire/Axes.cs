using System.Numerics;

namespace Salbridge.Core
{
    /// <summary>
    /// The core takes and gives left-handed values: +X right, +Y up, +Z forward, in metres. On the wire −Z is forward.
    /// Mirroring is its own inverse.
    /// </summary>
    internal static class Axes
    {
        public static Vector3 Mirror(Vector3 v) => new Vector3(v.X, v.Y, -v.Z);

        public static Quaternion Mirror(Quaternion q) => new Quaternion(-q.X, -q.Y, q.Z, q.W);

        public static void Place(this MsgWriter writer, in Placement placement)
        {
            writer.Key("position").Write(Mirror(placement.Position));
            writer.Key("orientation").Write(Mirror(placement.Rotation));
        }

        public static void Mirrored(this MsgWriter writer, string name, Vector3? vector)
        {
            if (vector.HasValue) writer.Key(name).Write(Mirror(vector.Value));
        }

        public static Placement Place(this Fields fields) =>
            new Placement(Mirror(fields.Vector("position")), Mirror(fields.Rotation("orientation")));
    }
}
