using System.Numerics;

namespace Salbridge.Core
{
    /// <summary>One eye, in the head's frame. What the tracker does not know is null.</summary>
    public struct Eye
    {
        public Vector3? Origin, Direction;
        public float? Openness, PupilMm;

        internal void Write(MsgWriter writer)
        {
            var outer = writer.BeginMap();
            writer.Mirrored("origin", Origin);
            writer.Mirrored("direction", Direction);
            if (Openness.HasValue) writer.Key("openness").Write(Openness.Value);
            if (PupilMm.HasValue) writer.Key("pupil_mm").Write(PupilMm.Value);
            writer.EndMap(outer);
        }
    }

    /// <summary>A ray in the head's frame. Without a direction, the tracker has no eye.</summary>
    public struct Gaze
    {
        public Vector3? Origin, Direction;
        public Eye? Left, Right;

        /// <summary>From the poses of the eyes and of the head, given in any one space.</summary>
        public static Gaze InHead(in Placement eyes, in Placement head)
        {
            Quaternion back = Quaternion.Conjugate(head.Rotation);
            return new Gaze
            {
                Origin = Vector3.Transform(eyes.Position - head.Position, back),
                Direction = Vector3.Transform(eyes.Forward, back),
            };
        }

        /// <summary>The mean of the eyes that have a direction.</summary>
        public static Gaze OfEyes(Eye left, Eye right)
        {
            Vector3? direction = Mean(left.Direction, right.Direction);
            return new Gaze
            {
                Origin =
                    Mean(left.Direction.HasValue ? left.Origin : null, right.Direction.HasValue ? right.Origin : null),
                Direction = direction.HasValue ? Vector3.Normalize(direction.Value) : (Vector3?)null,
                Left = left,
                Right = right,
            };
        }

        static Vector3? Mean(Vector3? a, Vector3? b) => (a + b) / 2 ?? a ?? b;

        internal void Write(MsgWriter writer)
        {
            writer.Mirrored("direction", Direction);
            writer.Mirrored("origin", Origin);
            Left?.Write(writer.Key("left"));
            Right?.Write(writer.Key("right"));
        }
    }
}
