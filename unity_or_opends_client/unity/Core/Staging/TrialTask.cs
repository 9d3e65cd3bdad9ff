using System;
using System.IO;
using System.Linq;
using System.Numerics;

namespace Salbridge.Core
{
    public enum Outcome { Completed, Aborted, Interrupted }

    /// <summary>A calibration target.</summary>
    public sealed class Aim
    {
        /// <summary>From the head.</summary>
        public readonly Vector3 Direction;
        public readonly float Seconds;
        /// <summary>It stays where it appeared in the world, while the participant shakes the head.</summary>
        public readonly bool Shake;
        public readonly string Text;

        internal Aim(Fields fields)
        {
            float left = (fields.Number("left_deg") ?? 0) * MathF.PI / 180;
            float up = (fields.Number("up_deg") ?? 0) * MathF.PI / 180;
            Direction = new Vector3(-MathF.Sin(left) * MathF.Cos(up), MathF.Sin(up), MathF.Cos(left) * MathF.Cos(up));
            (Seconds, Shake, Text) =
                (fields.Number("seconds") ?? 0, fields.Flag("shake") ?? false, fields.Text("text") ?? "");
        }
    }

    /// <summary>A trial, practice or calibration check: what a study's `run` command asks for.</summary>
    public sealed class TrialTask
    {
        public string Id = Guid.NewGuid().ToString("N"), Participant, Scenario = "unnamed", Kind = "trial";
        public Context Context;
        /// <summary>The participant sees predicted attention, so datasets leave the trial out by default.</summary>
        public bool Overlay;
        public long? Seed;
        public Fields Conditions, Step;
        public string Instruction = "", CueText = "";
        public float CueS, TargetDistanceM = 2;
        public float? CountdownS, LimitS;
        public Aim[] Targets = Array.Empty<Aim>();

        public bool IsCalibration => Kind == "calibration";

        /// <exception cref="InvalidDataException">A field is missing or wrong.</exception>
        public static TrialTask Of(Fields run) => new TrialTask
        {
            Id = run.NeededText("id"),
            Participant = run.NeededText("participant"),
            Scenario = run.NeededText("scenario"),
            Kind = run.Text("kind") ?? "trial",
            Context = Context.Of(run),
            Overlay = run.Flag("overlay") ?? false,
            Seed = run.Integer("seed") ?? 0,
            Conditions = run.Map("conditions"),
            Step = run.Map("step"),
            Instruction = run.Text("instruction") ?? "",
            CueText = run.Text("cue_text") ?? "",
            CueS = run.Number("cue_s") ?? 0,
            TargetDistanceM = run.Number("target_distance_m") ?? 2,
            CountdownS = run.Number("countdown_s"),
            LimitS = run.Number("limit_s"),
            Targets = run.Maps("targets").Select(aim => new Aim(aim)).ToArray(),
        };

        internal TrialTask Checked()
        {
            ClientOptions.RequireName("The participant", Participant);
            ClientOptions.RequireName("The scenario", Scenario);
            if (Kind is not ("trial" or "practice" or "calibration"))
                throw new ArgumentException($"The kind must be trial, practice or calibration, not '{Kind}'.");
            return (TrialTask)MemberwiseClone();
        }

        internal void Write(MsgWriter writer)
        {
            writer.Key("participant").Write(Participant);
            writer.Key("scenario").Write(Scenario);
            Context.Write(writer);
            if (Kind != "trial") writer.Key("kind").Write(Kind);
            if (Overlay) writer.Key("overlay").Write(true);
            writer.Optional("seed", Seed);
            writer.Optional("conditions", Conditions);
            writer.Optional("step", Step);
        }
    }
}
