using System;
using System.Linq;
using Salbridge.Core;
using UnityEngine;
using UnityEngine.Rendering;

namespace Salbridge
{
    /// <summary>Connects the scene to `salbridge serve`. It runs after every other script's LateUpdate.</summary>
    [AddComponentMenu("salbridge/Bridge"), DisallowMultipleComponent, DefaultExecutionOrder(30000)]
    public sealed class Bridge : MonoBehaviour
    {
        public enum GazeSource { OpenXR, Script, NoneOnDesktop }

        const int PedestrianShotsAtOnce = 2;

        public string address = ClientOptions.DefaultAddress;
        public string seat = "default";

        [Header("Participant"), Tooltip("The camera between their eyes.")]
        public Camera head;
        [Tooltip("What to move to carry them to a scenario's start, such as the XR Origin.")]
        public Transform rig;
        [Tooltip("Your scripts that move them. They are switched off during instructions, cues, checks and replays.")]
        public Behaviour[] locomotion = Array.Empty<Behaviour>();
        public GazeSource gaze;
        [Range(0, 1000), Tooltip("How late the eye tracker reports. A Vive Pro Eye is about 50 ms late.")]
        public float gazeDelayMs;

        [Header("Frames")]
        public LabelRule[] labels = Array.Empty<LabelRule>();
        public Vector2Int size = new Vector2Int(640, 480);
        public Vector2Int pedestrianSize = new Vector2Int(320, 240);
        [Range(20, 150), Tooltip("From left to right. It should cover what the participant sees.")]
        public float fovDeg = 100;
        [Tooltip("Optional: a spare camera that has your post-processing.")]
        public Camera captureCamera;

        [Header("Without a study"), Tooltip("With a pseudonym here, a trial starts on Play.")]
        public string participant = "";
        [Tooltip("By default the first.")]
        public string scenario = "";
        public TaskContext context;
        [Tooltip("Show predicted attention. That changes where people look, so datasets leave such a trial out.")]
        public bool overlay;

        internal Census Census;
        internal Studio Studio;
        Puppeteer puppeteer;
        Panels panels;
        bool proceedWasHeld, mayMove;

        /// <summary>For gaze and events of your own, from any thread. Null while this component is disabled.</summary>
        public Client Client { get; private set; }
        /// <summary>The task in hand, and the way to start and end trials from a script.</summary>
        public Stage Stage { get; private set; }
        public Signs Signs { get; private set; }

        void Reset()
        {
            head = Camera.main;
            rig = head != null ? head.transform.root : null;
        }

        void OnEnable()
        {
            if (head == null)
                throw new InvalidOperationException("salbridge: give the Bridge the participant's camera as Head.");
            if (captureCamera == head)
                throw new InvalidOperationException("salbridge: Capture Camera must not be the Head.");
            if (rig == null) rig = head.transform;
            string sceneName = gameObject.scene.name;
            var scenery = new Scenery(rig, head.transform, string.IsNullOrEmpty(sceneName) ? "unnamed" : sceneName);
            Client = new Client(new ClientOptions
            {
                Address = address,
                Seat = seat,
                Source = "Unity",
                GazeDelayMs = gazeDelayMs,
                Desktop = gaze == GazeSource.NoneOnDesktop,
                Scenarios = scenery.Scenarios.ToArray(),
                Warn = text => Debug.LogWarning("salbridge: " + text),
            });
            (Stage, Signs, Census, panels, mayMove) =
                (new Stage(Client, scenery), new Signs(), new Census(labels), new Panels(), true);
            Studio = new Studio(Client, Census, head, captureCamera, fovDeg);
            puppeteer = new Puppeteer(Census, rig, head.transform);
            if (string.IsNullOrWhiteSpace(participant)) return;
            string chosen = string.IsNullOrWhiteSpace(scenario) ? scenery.Scenarios.First() : scenario;
            Stage.Begin(new TrialTask
            {
                Participant = participant, Scenario = chosen, Context = context.ToCore(), Overlay = overlay
            });
        }

        void LateUpdate()
        {
            if (Client == null) return;
            long nowNs = Client.NowNs;
            bool held = Stage.Phase != Phase.Reading || XrDevices.ProceedIsHeld();  // a press counts once it is new
            if (held && !proceedWasHeld) Stage.Proceed();
            proceedWasHeld = held;
            Stage.Advance(nowNs, head.transform.ToCore());
            if (mayMove != Stage.MayMove) AllowMoving(Stage.MayMove);
            puppeteer.Show(Stage.Posing);
            foreach (SimulatedPedestrian pedestrian in SimulatedPedestrian.All)
                pedestrian.Steer(Stage.Posing == null ? Client.SteeringOf(pedestrian.CameraName) : null);

            Placement eyes = head.transform.ToCore();
            Client.SendHead(nowNs, eyes);
            if (gaze == GazeSource.OpenXR && XrDevices.Gaze() is Gaze sample) Client.SendGaze(nowNs, sample);
            Signs.Update(Stage, eyes, Client.TakeAttention(), overlay);
            panels.Show(Signs);
            bool due = Shoot(nowNs, eyes) | Stage.Worlds.Due(nowNs);
            if (due && (Stage.Walking || SimulatedPedestrian.All.Count > 0)) Client.SendWorld(nowNs, Census.Things);
        }

        void AllowMoving(bool allowed)
        {
            mayMove = allowed;
            foreach (Behaviour mover in locomotion)
                if (mover != null) mover.enabled = allowed;
        }

        /// <summary>
        /// Returns whether the participant's frame was due. Pedestrians take the other display frames.
        /// </summary>
        bool Shoot(long nowNs, in Placement eyes)
        {
            if (Studio.Free(size) is Film own && Stage.Frames.Due(nowNs))
            {
                Studio.Shoot(own, nowNs, new View { Placement = eyes, Record = Stage.Recording }, panels.Renderers);
                return true;
            }
            int shots = 0;
            foreach (SimulatedPedestrian each in SimulatedPedestrian.All)
            {
                if (shots == PedestrianShotsAtOnce || !(Studio.Free(pedestrianSize) is Film film)) break;
                if (!each.Frames.Due(nowNs)) continue;
                var view = new View
                {
                    Placement = each.Head, Camera = each.CameraName,
                    Pedestrian = each.context.ToCore(), Record = each.record
                };
                Studio.Shoot(film, nowNs, view, panels.Renderers.Concat(each.GetComponentsInChildren<Renderer>()));
                shots++;
            }
            return false;
        }

        void OnDisable()
        {
            if (Client == null) return;
            AsyncGPUReadback.WaitAllRequests();
            if (Client.Close(Stage.OutcomeOnLeaving) is string losses) Debug.LogError("salbridge: " + losses);
            Client = null;
            if (!mayMove) AllowMoving(true);
            Studio.Dispose();
            panels.Dispose();
        }

        [ContextMenu("Self-test")]
        void RunSelfTest() => SelfTest.Run(this);
    }
}
