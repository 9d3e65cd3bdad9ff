using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;
using System.Threading;

namespace Salbridge.Core
{
    /// <summary>Drives the C# core for the conformance suite (docs/development.md).</summary>
    sealed class Runner : IScenery
    {
        readonly Dictionary<int, Plate> plates = new Dictionary<int, Plate>();
        readonly Signs signs = new Signs();
        readonly Sranipal tracker = new Sranipal();
        readonly List<string> scenery = new List<string>();
        Client client;
        Stage stage;

        static void Main()
        {
            var (runner, writer) = (new Runner(), new MsgWriter());
            while (Console.ReadLine() is string line)
            {
                Fields reply;
                try { reply = runner.Answer(MsgReader.Read(Convert.FromBase64String(line))); }
                catch (Exception error) when (error is ArgumentException or InvalidOperationException)
                {
                    reply = new Fields { ["error"] = error.Message };
                }
                writer.Clear();
                writer.Any(reply ?? new Fields());
                Console.WriteLine(Convert.ToBase64String(writer.Written));
            }
        }

        public IEnumerable<string> Scenarios { get; private set; }

        public Site Open(string scenario, long seed)
        {
            scenery.Add($"open {scenario} {seed}");
            return new Site { Goal = new Vector3(2, 0, 6) };
        }

        public void PlaceParticipant() => scenery.Add("place");

        public void Close() { }

        Fields Answer(Fields call)
        {
            long timeNs = call.Integer("time_ns") ?? 0, startNs = Client.NowNs;
            switch (call.Text("type"))
            {
                case "open": return Open(call);
                case "trial_start":
                    call["id"] = "";
                    TrialTask task = TrialTask.Of(call);
                    task.Seed = call.Integer("seed");
                    client.StartTrial(timeNs, task, SiteOf(call.Map("site")));
                    break;
                case "trial_end": client.EndTrial(timeNs, Enum.Parse<Outcome>(call.Text("outcome"), true)); break;
                case "head":
                    client.SendHead(
                        timeNs, Place(call), call.ContainsKey("body") ? call.Rotation("body") : (Quaternion?)null);
                    break;
                case "gaze": client.SendGaze(timeNs, GazeOf(call)); break;
                case "pointer": client.SendPointer(timeNs, call.Vector("direction")); break;
                case "target":
                    client.SendTarget(timeNs, call.Vector("position"), call.Text("fixed_to") == "head");
                    break;
                case "event":
                    client.SendEvent(timeNs, call.Text("name"), (int?)call.Integer("instance"), call.Text("detail"));
                    break;
                case "world": client.SendWorld(timeNs, call.Maps("things").Select(ThingOf)); break;
                case "frame": return Frame(timeNs, call);
                case "read_back":
                    client.EndFrame(plates[(int)call.Integer("plate")], call.Flag("failed") ?? false);
                    break;
                case "take": return Take(call.Text("what"), call.Text("camera") ?? View.HeadCamera);
                case "tick": return Tick(timeNs, Place(call));
                case "close": return new Fields { ["losses"] = client.Close(), ["ns"] = Client.NowNs - startNs };
                case "sranipal": return SendSranipal(timeNs, call);
                case "gaze_burst": return GazeBurst((int)call.Integer("count"), GazeOf(call));
                case "test_card": return new Fields { ["faults"] = TestCard.Faults(Load(call), 300) };
                case "wrap": return new Fields { ["text"] = new Notice(call.Text("text"), 1).Text };
                default: throw new NotSupportedException(call.Text("type"));
            }
            return null;
        }

        Fields Open(Fields call)
        {
            var options = new ClientOptions { Address = call.Text("address") };
            options.Seat = call.Text("seat") ?? options.Seat;
            options.Source = call.Text("source") ?? options.Source;
            options.GazeDelayMs = call.Number("gaze_delay_ms") ?? 0;
            (options.Synthetic, options.Desktop) = (call.Flag("synthetic") ?? false, call.Flag("desktop") ?? false);
            Scenarios = options.Scenarios = call.List("scenarios").Cast<string>().ToArray();
            options.BufferBytes = call.Integer("buffer_bytes") ?? options.BufferBytes;
            stage = new Stage(client = new Client(options), this);
            return new Fields { ["decimal"] = 1.5.ToString() };
        }

        static Placement Place(Fields call) => new Placement(call.Vector("position"), call.Rotation("orientation"));

        static Fields Placed(Placement placement) =>
            new Fields { ["position"] = placement.Position, ["orientation"] = placement.Rotation };

        static Gaze GazeOf(Fields call) => new Gaze
        {
            Direction = call.OptionalVector("direction"), Origin = call.OptionalVector("origin"),
            Left = EyeOf(call.Map("left")), Right = EyeOf(call.Map("right")),
        };

        static Eye? EyeOf(Fields eye) => eye == null ? (Eye?)null : new Eye
        {
            Direction = eye.OptionalVector("direction"), Origin = eye.OptionalVector("origin"),
            Openness = eye.Number("openness"), PupilMm = eye.Number("pupil_mm"),
        };

        static Thing ThingOf(Fields thing) => new Thing
        {
            Instance = (int)thing.Integer("instance"), Label = (Label)thing.Integer("label"), Placement = Place(thing),
            Size = thing.OptionalVector("size"), Velocity = thing.OptionalVector("velocity"),
            State = thing.Text("state"),
        };

        static Site SiteOf(Fields given)
        {
            if (given == null) return null;
            var site =
                new Site { Goal = given.Vector("goal"), Things = given.Maps("things").Select(ThingOf).ToArray() };
            foreach (Fields area in given.Maps("areas"))
            {
                var outline = area.Rows("outline", 2).Select(corner => new Vector3(corner[0], 9, corner[1]));
                site.Areas.Add(((Label)area.Integer("label"), outline.ToArray()));
            }
            return site;
        }

        /// <summary>A runner keeps one size for each plate.</summary>
        Plate Load(Fields call)
        {
            var (size, images, number) =
                (call.Numbers("size", 2), call.Map("images"), (int)(call.Integer("plate") ?? 0));
            IntPtr Memory(string name) =>
                images.ContainsKey(name) ? Marshal.AllocHGlobal(((byte[])images[name]).Length) : default;
            if (!plates.TryGetValue(number, out Plate plate))
                plates[number] = plate = new Plate((int)size[0], (int)size[1], Memory("colour"), Memory("shapes"));
            while (plate.Busy) Thread.Sleep(1);
            foreach (var (name, bytes) in images)
                Marshal.Copy((byte[])bytes, 0, name == "colour" ? plate.Colour : plate.Shapes, ((byte[])bytes).Length);
            return plate;
        }

        Fields Frame(long timeNs, Fields call)
        {
            var (plate, fov) = (Load(call), call.Numbers("fov", 4));
            var view = new View
            {
                Placement = Place(call), Fov = new Fov(fov[0], fov[1], fov[2], fov[3]),
                Camera = call.Text("camera"), Record = call.Flag("record"),
                Pedestrian = call.Map("pedestrian") is Fields context ? Context.Of(context) : (Context?)null,
            };
            long startNs = Client.NowNs;
            client.BeginFrame(timeNs, view, plate);
            if (call.Integer("plate") == null) client.EndFrame(plate);
            long ns = Client.NowNs - startNs;
            while (call.Flag("answered") == true && client.TakeAttention() == null) Thread.Sleep(1);
            return new Fields { ["ns"] = ns, ["answer_ns"] = Client.NowNs - startNs };
        }

        Fields Take(string what, string camera)
        {
            if (what == "command" && client.TakeCommand() is Command command)
                return new Fields { ["name"] = command.Name, ["arguments"] = command.Arguments };
            if (what == "steering" && client.SteeringOf(camera) is Steering s)
                return new Fields
                {
                    ["camera"] = s.Camera, ["time_ns"] = s.TimeNs, ["velocity"] = s.Velocity, ["orientation"] = s.Head
                };
            if (what == "pose" && client.TakePosing() is Posing posing) return Told(posing);
            if (what != "attention" || !(client.TakeAttention(camera) is Attention seen)) return null;
            object[] Pairs(Dictionary<int, float> shares) =>
                shares.Select(s => (object)new object[] { s.Key, s.Value }).ToArray();
            return new Fields
            {
                ["time_ns"] = seen.TimeNs, ["shape"] = new[] { seen.Height, seen.Width },
                ["synthetic"] = seen.Synthetic,
                ["mean"] = MemoryMarshal.AsBytes(seen.Mean).ToArray(), ["peaks"] = seen.Peaks,
                ["variance"] = MemoryMarshal.AsBytes(seen.Variance).ToArray(),
                ["objects"] = Pairs(seen.Objects), ["classes"] = Pairs(seen.Classes),
            };
        }

        static Fields Told(Posing posing)
        {
            Fields told = Placed(posing.Head);
            (told["time_ns"], told["trial"], told["scenario"], told["seed"]) =
                (posing.TimeNs, posing.Trial, posing.Scenario, posing.Seed);
            told["things"] = Array.ConvertAll(posing.Things, thing =>
            {
                Fields each = Placed(thing.Placement);
                (each["instance"], each["label"], each["state"]) = (thing.Instance, (int)thing.Label, thing.State);
                (each["size"], each["velocity"]) = (thing.Size, thing.Velocity);
                return each;
            });
            return told;
        }

        Fields Tick(long timeNs, Placement head)
        {
            scenery.Clear();
            stage.Advance(timeNs, head);
            signs.Update(stage, head, client.TakeAttention(), false);
            var told = new Fields
            {
                ["phase"] = stage.Phase.ToString().ToLowerInvariant(), ["words"] = stage.Text, ["scenery"] = scenery,
                ["recording"] = stage.Recording, ["heat"] = signs.Attention?.Heat,
            };
            Panel?[] panels = { signs.Overlay, signs.Beacon, signs.CountdownPanel, signs.TextPanel, signs.Target };
            foreach (var (name, panel) in "overlay beacon countdown text target".Split(' ')
                .Zip(panels, ValueTuple.Create))
                if (panel is Panel p)
                    told[name] = new Fields { ["middle"] = Placed(p.Middle), ["size"] = new[] { p.Width, p.Height } };
            return told;
        }

        Fields SendSranipal(long arrivedNs, Fields call)
        {
            Eye Read(Fields eye) => Sranipal.EyeOf(
                (ulong)eye.Integer("valid"), eye.Vector("origin"), eye.Vector("direction"),
                eye.Number("openness").Value, eye.Number("pupil_mm").Value);
            long? timeNs = tracker.TimeOf((int)call.Integer("stamp_ms"), arrivedNs);
            if (timeNs != null)
                client.SendGaze(timeNs.Value, Gaze.OfEyes(Read(call.Map("left")), Read(call.Map("right"))));
            return new Fields { ["time_ns"] = timeNs };
        }

        /// <summary>Counts the bytes that sending and encoding allocate, once the code has run before.</summary>
        Fields GazeBurst(int count, Gaze gaze)
        {
            var (writer, message) = (new MsgWriter(), new Outgoing { Type = "gaze", Gaze = gaze });
            long bytes = 0, ns = 0;
            for (int i = -1; i < count; i++)
            {
                if (i == 0) (bytes, ns) = (GC.GetAllocatedBytesForCurrentThread(), 0);
                long startNs = Client.NowNs;
                client.SendGaze(startNs, Gaze.OfEyes(gaze.Left.Value, gaze.Right.Value));
                ns += Client.NowNs - startNs;
                writer.Clear();
                message.Write(writer);
            }
            bytes = GC.GetAllocatedBytesForCurrentThread() - bytes;
            long before = GC.GetAllocatedBytesForCurrentThread();
            GC.KeepAlive(new byte[100]);
            long control = GC.GetAllocatedBytesForCurrentThread() - before;
            return new Fields { ["bytes"] = bytes, ["bytes_of_an_array"] = control, ["ns"] = ns };
        }
    }
}
