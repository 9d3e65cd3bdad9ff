using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Numerics;
using System.Threading;

namespace Salbridge.Core
{
    /// <summary>
    /// A simulator's link to the bridge. It may start before the bridge, and outlives the bridge's restarts. Any thread
    /// may call it, and only <see cref="Close"/> waits. Values are left-handed: +X right, +Y up, +Z forward, in metres.
    /// </summary>
    public sealed class Client
    {
        const long SteeringLastsNs = 1_500_000_000, ThingBytes = 150;
        readonly ClientOptions options;
        readonly Link link;
        readonly Darkroom darkroom;
        bool inTrial, closed;
        long latestNs;

        public Client(ClientOptions options)
        {
            this.options = options.Checked();
            link = new Link(this.options);
            darkroom = new Darkroom(link);
            AppDomain.CurrentDomain.ProcessExit += CloseAtExit;
        }

        void CloseAtExit(object sender, EventArgs unused)
        {
            if (Close() is string losses) options.Warn(losses);
        }

        /// <summary>The clock to stamp messages with. It also answers the bridge's probes.</summary>
        public static long NowNs
        {
            get
            {
                long seconds = Math.DivRem(Stopwatch.GetTimestamp(), Stopwatch.Frequency, out long ticks);
                return seconds * 1_000_000_000 + ticks * 1_000_000_000 / Stopwatch.Frequency;
            }
        }

        /// <summary>Returns the trial's id. Only what is sent during a trial enters a dataset.</summary>
        public string StartTrial(long timeNs, TrialTask task, Site site = null)
        {
            string trial = Guid.NewGuid().ToString("N");
            TrialTask fixedTask = task.Checked();
            lock (link)
            {
                if (inTrial) throw new InvalidOperationException("A trial is already open: end it first.");
                inTrial = true;
                Send("trial_start", timeNs, writer =>
                {
                    writer.Key("trial").Write(trial);
                    fixedTask.Write(writer);
                    site?.Write(writer.Key("site"));
                });
            }
            return trial;
        }

        public void EndTrial(long timeNs, Outcome outcome = Outcome.Completed)
        {
            lock (link)
            {
                if (!inTrial) throw new InvalidOperationException("No trial is open: start one first.");
                inTrial = false;
                Send("trial_end", timeNs, writer => writer.Key("outcome").Write(outcome.ToString().ToLowerInvariant()));
            }
        }

        public void SendHead(long timeNs, in Placement head, Quaternion? body = null) =>
            Add(new Outgoing { Type = "head", TimeNs = timeNs, Head = head, Body = body });

        public void SendGaze(long timeNs, in Gaze gaze) =>
            Add(new Outgoing { Type = "gaze", TimeNs = timeNs, Gaze = gaze });

        /// <summary>Where a mouse points, in the head's frame.</summary>
        public void SendPointer(long timeNs, Vector3 direction) =>
            Send("pointer", timeNs, writer => writer.Mirrored("direction", direction));

        /// <summary>A calibration target has appeared, at this place in the frame that it is fixed to.</summary>
        public void SendTarget(long timeNs, Vector3 position, bool fixedToHead) => Send("target", timeNs, writer =>
        {
            writer.Mirrored("position", position);
            writer.Key("fixed_to").Write(fixedToHead ? "head" : "world");
        });

        public void SendEvent(long timeNs, string name, int? instance = null, string detail = null) =>
            Send("event", timeNs, writer =>
            {
                writer.Optional("name", name);
                writer.Optional("instance", instance);
                writer.Optional("detail", detail);
            });

        public void SendWorld(long timeNs, IEnumerable<Thing> things)
        {
            Thing[] copy = things.ToArray();
            Send("world", timeNs, writer => Thing.Write(writer, copy), ThingBytes * copy.Length);
        }

        /// <summary>
        /// Call it when the frame is rendered. The frame keeps this place among the messages, and so stays in its
        /// trial, however late its pixels are read back.
        /// </summary>
        public void BeginFrame(long timeNs, View view, Plate plate)
        {
            lock (link)
            {
                if (plate.InUse) throw new InvalidOperationException("The plate is still busy with an earlier frame.");
                var frame =
                    new Outgoing { Type = "frame", TimeNs = timeNs, Unwanted = !view.Recorded, Rest = view.Write };
                if ((plate.Entry = Add(frame)) == null) return;
                (plate.Seq, plate.InUse) = (plate.Entry.Message.Seq, true);
                link.Inbox.Remember(plate.Seq, view);
            }
        }

        /// <summary>
        /// Hands the plate over, without copying it. If the readback failed, the frame is recorded as lost.
        /// </summary>
        public void EndFrame(Plate plate, bool failed = false)
        {
            lock (link)
            {
                if (!plate.InUse) return;
                if (failed || closed) darkroom.Finish(plate, null);
                else darkroom.Add(plate);
            }
        }

        void Send(string type, long timeNs, Action<MsgWriter> rest, long extraBytes = 0) =>
            Add(new Outgoing { Type = type, TimeNs = timeNs, Rest = rest }, extraBytes);

        /// <summary>A tracker's thread may well call once more after closing, so that is no error.</summary>
        Entry Add(in Outgoing message, long extraBytes = 0)
        {
            lock (link)
            {
                if (closed) return null;
                latestNs = Math.Max(latestNs, message.TimeNs);
                Monitor.PulseAll(link);
                return link.Outbox.Add(message, Outbox.EntryBytes + extraBytes);
            }
        }

        /// <summary>The newest unread prediction, or null.</summary>
        public Attention TakeAttention(string camera = View.HeadCamera)
        {
            lock (link) return link.Inbox.Attention.Remove(camera, out Attention attention) ? attention : null;
        }

        /// <summary>The oldest unread request, or null.</summary>
        public Command TakeCommand()
        {
            lock (link) return link.Inbox.Commands.TryDequeue(out Command command) ? command : null;
        }

        /// <summary>The newest unread moment of a replay, or null.</summary>
        public Posing TakePosing()
        {
            lock (link) return Interlocked.Exchange(ref link.Inbox.Posing, null);
        }

        /// <summary>The steering in force. It lapses after 1.5 s, so that nobody walks on for ever.</summary>
        public Steering SteeringOf(string camera)
        {
            lock (link)
            {
                bool known = link.Inbox.Steering.TryGetValue(camera, out Steering steering);
                return known && NowNs - steering.ArrivedNs < SteeringLastsNs ? steering : null;
            }
        }

        /// <summary>
        /// Ends an open trial, and waits while the bridge saves the rest. With the bridge gone that takes
        /// under a second. Returns null if all is on disk, and otherwise what is not.
        /// </summary>
        public string Close(Outcome ofOpenTrial = Outcome.Interrupted)
        {
            lock (link)
            {
                if (closed) return null;
                if (inTrial) EndTrial(latestNs, ofOpenTrial);
                closed = true;
            }
            AppDomain.CurrentDomain.ProcessExit -= CloseAtExit;
            darkroom.Close();
            link.Close();
            lock (link)
            {
                var losses = new List<string>();
                Outbox outbox = link.Outbox;
                if (link.Rejection != null) losses.Add(link.Rejection + ".");
                if (outbox.Pending > 0)
                    losses.Add($"{outbox.Pending} messages are not saved: no bridge at {options.Address} took them.");
                if (outbox.Dropped > 0)
                    losses.Add($"{outbox.Dropped} messages were dropped, by a full buffer or a failed readback.");
                if (link.Refused > 0)
                    losses.Add($"The bridge refused {link.Refused} messages. The first: {link.FirstRefusal}");
                return losses.Count > 0 ? string.Join(" ", losses) : null;
            }
        }
    }
}
