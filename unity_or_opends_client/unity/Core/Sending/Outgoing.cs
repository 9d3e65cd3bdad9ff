using System;
using System.Numerics;

namespace Salbridge.Core
{
    /// <summary>
    /// A numbered message, in the caller's axes until it is written. Head and gaze lie in the struct itself, so that
    /// they cost no allocation.
    /// </summary>
    internal struct Outgoing
    {
        public string Type;
        public long Seq, TimeNs;
        /// <summary>How many further numbers a gap stands for.</summary>
        public long More;
        /// <summary>Nobody asked for this frame to be recorded, so dropping it loses nothing.</summary>
        public bool Unwanted;
        public Placement Head;
        public Quaternion? Body;
        public Gaze Gaze;
        public Action<MsgWriter> Rest;
        public Images Images;

        public long LastSeq => Seq + More;
        public bool IsTrial => Type is "trial_start" or "trial_end";

        public void Write(MsgWriter writer)
        {
            var outer = writer.BeginMap();
            writer.Key("type").Write(Type);
            writer.Key("seq").Write(Seq);
            writer.Key("time_ns").Write(TimeNs);
            switch (Type)
            {
                case "head":
                    writer.Place(Head);
                    if (Body.HasValue) writer.Key("body").Write(Axes.Mirror(Body.Value));
                    break;
                case "gaze":
                    Gaze.Write(writer);
                    break;
                case "gap":
                    writer.Key("reason").Write(Unwanted ? "unrecorded" : "dropped");
                    if (More > 0) writer.Key("count").Write(More + 1);
                    break;
                default:
                    Rest(writer);
                    Images?.Describe(writer);
                    break;
            }
            writer.EndMap(outer);
        }
    }
}
