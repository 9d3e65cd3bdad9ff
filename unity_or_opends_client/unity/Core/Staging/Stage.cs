using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;

namespace Salbridge.Core
{
    public enum Phase { Idle, Reading, Ready, Cue, Running, Posed }

    /// <summary>What a <see cref="Stage"/> needs of an engine.</summary>
    public interface IScenery
    {
        IEnumerable<string> Scenarios { get; }

        /// <summary>Sets the scenario up afresh.</summary>
        Site Open(string scenario, long seed);

        /// <summary>Puts the participant at the open scenario's start.</summary>
        void PlaceParticipant();

        void Close();
    }

    /// <summary>Follows a study's commands and a replay's poses. Only the engine's main thread may call it.</summary>
    public sealed class Stage
    {
        const float GoalM = 1;
        const long RestNs = 1_000_000_000, PosingLastsNs = 1_500_000_000;
        readonly Client client;
        readonly IScenery scenery;
        readonly HashSet<string> known = new HashSet<string>();
        long timeNs = Client.NowNs, sinceNs;
        long? endedNs;
        int aimsShown;
        bool setOut;

        public readonly Beat Frames = new Beat(Beat.FrameHz), Worlds = new Beat(Beat.WorldHz);
        public Phase Phase { get; private set; }
        public TrialTask Task { get; private set; }
        /// <summary>Null while no scenario is open.</summary>
        public Site Site { get; private set; }
        public string Text { get; private set; } = "";
        public Vector3? Target { get; private set; }
        public bool TargetOnHead { get; private set; }
        public float? CountdownS { get; private set; }
        /// <summary>The moment to show, during a replay.</summary>
        public Posing Posing { get; private set; }

        public bool Recording => Phase == Phase.Running && Task.Kind == "trial";
        public bool Walking => Phase == Phase.Running && !Task.IsCalibration;
        /// <summary>Whether the participant's own controls should move them.</summary>
        public bool MayMove => Walking || Phase == Phase.Idle;
        /// <summary>Leaving is the only end of a trial that has no goal, no limit and no study.</summary>
        public Outcome OutcomeOnLeaving =>
            Recording && Site?.Goal == null && Task.LimitS == null && Task.Step == null
                ? Outcome.Completed
                : Outcome.Interrupted;

        public Stage(Client client, IScenery scenery) => (this.client, this.scenery) = (client, scenery);

        /// <summary>Call it once for each display frame, with the head's pose in the world.</summary>
        public void Advance(long nowNs, in Placement head)
        {
            timeNs = nowNs;
            while (client.TakeCommand() is Command command) Obey(command);
            Pose(client.TakePosing());
            float elapsedS = (timeNs - sinceNs) / 1e9f;
            if (Phase == Phase.Ready && !(timeNs - endedNs < RestNs)) Cue();
            else if (Phase == Phase.Cue && elapsedS >= Task.CueS) Start();
            else if (Walking) Walk(elapsedS, head);
            else if (Phase == Phase.Running) Calibrate(elapsedS, head);
        }

        void Obey(Command command)
        {
            try
            {
                if (command.Name == "run") Begin(TrialTask.Of(command.Arguments));
                else if (command.Name == "proceed") Proceed();
                else if (command.Name == "stop" && Phase != Phase.Posed)
                    Stop(Outcome.Aborted, command.Arguments.Text("text"));
            }
            catch (Exception error) when (error is InvalidDataException or ArgumentException)
            {
                client.SendEvent(timeNs, "cannot", detail: error.Message);
            }
        }

        /// <summary>Does nothing if the task is known, or a trial is open.</summary>
        public void Begin(TrialTask task)
        {
            if (Phase == Phase.Running || !known.Add(task.Id)) return;
            task = task.Checked();
            if (!task.IsCalibration && !scenery.Scenarios.Contains(task.Scenario))
            {
                string names = string.Join(", ", scenery.Scenarios);
                throw new ArgumentException($"The scene has no scenario '{task.Scenario}'. It has: {names}.");
            }
            Stop(Outcome.Aborted, task.Instruction);
            (Task, Phase) = (task, Text == "" ? Phase.Ready : Phase.Reading);
            if (Phase == Phase.Reading) client.SendEvent(timeNs, "instruction", detail: task.Id);
        }

        /// <summary>Goes on from an instruction.</summary>
        public void Proceed()
        {
            if (Phase == Phase.Reading) (Phase, Text) = (Phase.Ready, "");
        }

        public void Stop(Outcome outcome, string text = null)
        {
            if (Phase == Phase.Running)
            {
                client.EndTrial(timeNs, outcome);
                endedNs = timeNs;
            }
            bool open = Site != null;
            (Phase, Task, Site, Posing, Target, CountdownS, Text) =
                (Phase.Idle, null, null, null, null, null, text ?? "");
            if (open) scenery.Close();
        }

        void Pose(Posing posing)
        {
            if (posing == null && Phase == Phase.Posed && timeNs - sinceNs > PosingLastsNs) Stop(Outcome.Aborted);
            if (posing == null || Task != null) return;  // a participant's task comes first
            if (posing.Trial != Posing?.Trial)
            {
                Stop(Outcome.Aborted);
                if (scenery.Scenarios.Contains(posing.Scenario)) Site = scenery.Open(posing.Scenario, posing.Seed);
            }
            (Phase, Posing, sinceNs) = (Phase.Posed, posing, timeNs);
        }

        void Cue()
        {
            (Phase, sinceNs, Text) = (Phase.Cue, timeNs, Task.CueText);
            if (Task.CueS > 0) client.SendEvent(timeNs, "cue", detail: Task.Id);
            if (Task.IsCalibration) return;
            (Site, CountdownS) = (scenery.Open(Task.Scenario, Task.Seed ?? 0), Task.CountdownS);
            scenery.PlaceParticipant();
        }

        void Start()
        {
            if (Site != null) scenery.PlaceParticipant();
            client.StartTrial(timeNs, Task, Site);
            (Phase, sinceNs, Text, aimsShown, setOut) = (Phase.Running, timeNs, "", 0, false);
            Frames.Restart();
            Worlds.Restart();
        }

        void Walk(float elapsedS, in Placement head)
        {
            CountdownS = Task.CountdownS - elapsedS;
            bool atGoal = Site?.Goal is Vector3 goal
                && ((goal - head.Position) * new Vector3(1, 0, 1)).Length() < GoalM;
            setOut |= !atGoal;  // an engine may take some frames to carry them away from the last trial's goal
            if (Recording && atGoal && setOut) Stop(Outcome.Completed);
            else if (elapsedS >= Task.LimitS) Stop(Recording ? Outcome.Aborted : Outcome.Completed);
        }

        void Calibrate(float elapsedS, in Placement head)
        {
            int index = 0;
            while (index < Task.Targets.Length && (elapsedS -= Task.Targets[index].Seconds) >= 0) index++;
            if (index == Task.Targets.Length) Stop(Outcome.Completed);
            else if (index >= aimsShown)
            {
                Aim aim = Task.Targets[index];
                Vector3 inHead = aim.Direction * Task.TargetDistanceM;
                (Target, TargetOnHead, Text, aimsShown) =
                    (aim.Shake ? head.ToWorld(inHead) : inHead, !aim.Shake, aim.Text, index + 1);
                client.SendTarget(timeNs, Target.Value, TargetOnHead);
            }
        }
    }
}
