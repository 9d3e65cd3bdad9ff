using System.Linq;
using System.Numerics;

namespace Salbridge.Core
{
    /// <summary>A request from a study.</summary>
    public sealed class Command
    {
        public readonly string Name;
        public readonly Fields Arguments;

        internal Command(Fields fields) =>
            (Name, Arguments) = (fields.NeededText("name"), fields.Map("arguments") ?? new Fields());
    }

    /// <summary>How a simulated pedestrian should move, and turn the head, in the world.</summary>
    public sealed class Steering
    {
        public readonly string Camera;
        public readonly long TimeNs;
        public readonly Vector3 Velocity;
        public readonly Quaternion Head;
        internal readonly long ArrivedNs = Client.NowNs;

        internal Steering(Fields fields)
        {
            (Camera, TimeNs) = (fields.NeededText("camera"), fields.NeededInteger("time_ns"));
            (Velocity, Head) = (Axes.Mirror(fields.Vector("velocity")), Axes.Mirror(fields.Rotation("orientation")));
        }
    }

    /// <summary>A moment of a recorded trial.</summary>
    public sealed class Posing
    {
        public readonly string Trial, Scenario;
        public readonly long TimeNs, Seed;
        public readonly Placement Head;
        public readonly Thing[] Things;

        internal Posing(Fields fields)
        {
            (Trial, Scenario) = (fields.NeededText("trial"), fields.NeededText("scenario"));
            (TimeNs, Seed) = (fields.NeededInteger("time_ns"), fields.Integer("seed") ?? 0);
            (Head, Things) = (fields.Place(), fields.Maps("things").Select(Thing.Of).ToArray());
        }
    }
}
