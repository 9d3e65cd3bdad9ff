using System;
using System.Collections.Generic;
using System.Numerics;

namespace Salbridge.Core
{
    /// <summary>A vehicle, pedestrian or other object, known by its id in the instance image.</summary>
    public struct Thing
    {
        public int Instance;
        public Label Label;
        /// <summary>The middle of its box.</summary>
        public Placement Placement;
        /// <summary>Width, height and length.</summary>
        public Vector3? Size;
        public Vector3? Velocity;
        /// <summary>Of a light: red, red_amber, amber or green.</summary>
        public string State;

        internal static Thing Of(Fields fields) => new Thing
        {
            Instance = (int)fields.NeededInteger("instance"),
            Label = (Label)fields.NeededInteger("label"),
            Placement = fields.Place(),
            Size = fields.OptionalVector("size"),
            Velocity = fields.OptionalVector("velocity") is Vector3 velocity ? Axes.Mirror(velocity) : (Vector3?)null,
            State = fields.Text("state"),
        };

        internal static void Write(MsgWriter writer, Thing[] things)
        {
            writer.Key("things").List(things.Length);
            foreach (Thing thing in things)
            {
                var outer = writer.BeginMap();
                writer.Key("instance").Write(thing.Instance);
                writer.Key("label").Write((long)thing.Label);
                writer.Place(thing.Placement);
                if (thing.Size.HasValue) writer.Key("size").Write(thing.Size.Value);
                writer.Mirrored("velocity", thing.Velocity);
                if (!string.IsNullOrEmpty(thing.State)) writer.Key("state").Write(thing.State);
                writer.EndMap(outer);
            }
        }
    }

    /// <summary>What stays put during a trial.</summary>
    public sealed class Site
    {
        /// <summary>Polygons on the ground. The corners' heights do not count.</summary>
        public readonly List<(Label label, Vector3[] outline)> Areas = new List<(Label, Vector3[])>();
        public Thing[] Things = Array.Empty<Thing>();
        public Vector3? Goal;

        internal void Write(MsgWriter writer)
        {
            var outer = writer.BeginMap();
            writer.Key("areas").List(Areas.Count);
            foreach (var (label, outline) in Areas)
            {
                var corners = Array.ConvertAll(outline, corner => new[] { corner.X, Axes.Mirror(corner).Z });
                writer.Any(new Fields { ["label"] = (int)label, ["outline"] = corners });
            }
            Thing.Write(writer, Things);
            writer.Mirrored("goal", Goal);
            writer.EndMap(outer);
        }
    }
}
