using System;

namespace Salbridge.Core
{
    /// <summary>A field of view in radians. Left and down are negative.</summary>
    public readonly struct Fov
    {
        public readonly float Left, Right, Up, Down;

        public Fov(float left, float right, float up, float down) => (Left, Right, Up, Down) = (left, right, up, down);

        /// <summary>Symmetric, with square pixels.</summary>
        public static Fov Across(float degrees, int width, int height)
        {
            float right = degrees * MathF.PI / 360, up = MathF.Atan(MathF.Tan(right) * height / width);
            return new Fov(-right, right, up, -up);
        }
    }

    /// <summary>The two factors of the task. Null is unknown.</summary>
    public struct Context
    {
        public bool? TimePressure, Risky;

        internal static Context Of(Fields fields) =>
            new Context { TimePressure = fields.Flag("time_pressure"), Risky = fields.Flag("risky") };

        internal void Write(MsgWriter writer)
        {
            writer.Optional("time_pressure", TimePressure);
            writer.Optional("risky", Risky);
        }
    }

    /// <summary>Who saw a frame, and from where.</summary>
    public struct View
    {
        public const string HeadCamera = "head";

        public Placement Placement;
        public Fov Fov;
        /// <summary>Null is the participant's.</summary>
        public string Camera;
        /// <summary>Marks a simulated pedestrian's camera.</summary>
        public Context? Pedestrian;
        /// <summary>By default every camera is recorded except a simulated pedestrian's.</summary>
        public bool? Record;

        internal bool Recorded => Record ?? Pedestrian == null;

        internal void Write(MsgWriter writer)
        {
            writer.Place(Placement);
            writer.Key("fov").Any(new[] { Fov.Left, Fov.Right, Fov.Up, Fov.Down });
            writer.Optional("camera", Camera);
            writer.Optional("record", Record);
            if (Pedestrian == null) return;
            var outer = writer.Key("pedestrian").BeginMap();
            Pedestrian.Value.Write(writer);
            writer.EndMap(outer);
        }
    }
}
