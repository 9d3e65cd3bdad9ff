using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;

namespace Salbridge.Core
{
    /// <summary>
    /// Connects, greets, sends and resends on one thread, and receives on another. Its own lock guards all its state,
    /// and is never held while a socket is used.
    /// </summary>
    internal sealed class Link
    {
        const long Ms = 1_000_000, SilenceNs = 1500 * Ms, HelloEveryNs = 250 * Ms;
        const long GoneNs = 700 * Ms, StuckNs = 5000 * Ms, AwayNs = 3000 * Ms;

        readonly ClientOptions options;
        readonly string host, stream = Guid.NewGuid().ToString("N");
        readonly int port;
        readonly CancellationTokenSource closing = new CancellationTokenSource();
        readonly MsgWriter writer = new MsgWriter();
        readonly Thread thread;
        Dealer dealer;
        long heardNs = Client.NowNs, progressNs, helloNs, savedNs;
        long? probe;
        bool broken, leaving, flushed, toldAway;

        public readonly Outbox Outbox;
        public readonly Inbox Inbox = new Inbox();
        bool Greeted { get; set; }
        public string Rejection { get; private set; }
        public string FirstRefusal { get; private set; }
        public long Refused { get; private set; }

        public Link(ClientOptions options)
        {
            this.options = options;
            (host, port) = options.Endpoint();
            Outbox = new Outbox(options.BufferBytes);
            thread = new Thread(Run) { IsBackground = true, Name = "salbridge sender" };
            thread.Start();
        }

        /// <summary>Waits until all is saved, unless the bridge is gone or saves nothing.</summary>
        public void Close()
        {
            lock (this)
            {
                Outbox.DropFramesWithoutImages();
                Monitor.PulseAll(this);
                long startNs = Client.NowNs;
                while (Outbox.Pending > 0 && Rejection == null
                    && Client.NowNs - Math.Max(startNs, heardNs) < GoneNs
                    && Client.NowNs - Math.Max(startNs, savedNs) < StuckNs) Monitor.Wait(this, 20);
                leaving = true;
                Monitor.PulseAll(this);
            }
            if (Greeted) thread.Join(100);  // for the bye
            closing.Cancel();
            Volatile.Read(ref dealer)?.Dispose();
            thread.Join(100);
        }

        void Run()
        {
            while (!Volatile.Read(ref leaving) && Rejection == null)
            {
                Thread reader = null;
                using (var connection = new Dealer())
                {
                    Volatile.Write(ref dealer, connection);
                    try
                    {
                        connection.Connect(host, port, closing.Token);
                        lock (this) (broken, probe, helloNs) = (false, null, Client.NowNs - HelloEveryNs);
                        reader =
                            new Thread(() => Listen(connection)) { IsBackground = true, Name = "salbridge receiver" };
                        reader.Start();
                        while (SendNext(connection)) { }
                    }
                    catch (Exception error) when (Dealer.IsFailure(error)) { }
                }
                reader?.Join();
                lock (this) Greeted = false;
                if (Volatile.Read(ref leaving) || closing.Token.WaitHandle.WaitOne(100)) return;
                if (toldAway || Client.NowNs - heardNs < AwayNs) continue;
                toldAway = true;
                options.Warn(
                    $"No bridge answers at {options.Address}. Start `salbridge serve`; the buffer waits for it.");
            }
        }

        bool SendNext(Dealer connection)
        {
            Fields plain = null;
            Outgoing message = default;
            bool due, last;
            lock (this)
            {
                if (broken || Rejection != null || leaving && !Greeted) return false;
                last = leaving;
                due = Choose(ref plain, ref message);
                if (!due && flushed) Monitor.Wait(this, 50);
            }
            if (due) Transmit(connection, plain, message);
            flushed = !due || plain != null;
            if (flushed) connection.Flush();
            return !last;
        }

        /// <summary>Picks a message without a number, or the next numbered one, or for a hello both.</summary>
        bool Choose(ref Fields plain, ref Outgoing message)
        {
            long nowNs = Client.NowNs;
            if (!Outbox.AwaitsAck) progressNs = nowNs;
            if (!leaving && nowNs - Math.Min(heardNs, progressNs) > SilenceNs) Greeted = false;
            if (leaving) plain = new Fields { ["type"] = "bye" };
            else if (probe != null)
                plain = new Fields
                {
                    ["type"] = "echo", ["bridge_ns"] = probe, ["time_ns"] = nowNs, ["last_seq"] = Outbox.LastSeq,
                };
            else if (Greeted) return Outbox.TryNext(out message);
            else if (nowNs - helloNs < HelloEveryNs) return false;
            else (plain, message, helloNs) =
                (options.Hello(stream, Outbox.SavedSeq + 1), Outbox.SavedTrial ?? default, nowNs);
            probe = null;
            return true;
        }

        void Transmit(Dealer connection, Fields plain, Outgoing message)
        {
            writer.Clear();
            if (plain == null) message.Write(writer);
            else
            {
                var outer = writer.BeginMap();
                foreach (var field in plain) writer.Key(field.Key).Any(field.Value);
                if (message.Type != null) message.Write(writer.Key("trial"));
                writer.EndMap(outer);
            }
            byte[][] parts = message.Images?.Parts ?? Array.Empty<byte[]>();
            connection.Send(writer.Written, more: parts.Length > 0);
            for (int i = 0; i < parts.Length; i++) connection.Send(parts[i], more: i + 1 < parts.Length);
        }

        void Listen(Dealer connection)
        {
            try
            {
                while (true)
                {
                    List<byte[]> message = connection.Receive();
                    lock (this) (heardNs, toldAway) = (Client.NowNs, false);
                    try { Handle(MsgReader.Read(message[0]), message); }
                    catch (Exception error) when (error is InvalidDataException or ArgumentException)
                    {
                        options.Warn($"Ignored a message from {options.Address}: {error.Message}.");
                    }
                }
            }
            catch (Exception error) when (Dealer.IsFailure(error))
            {
                connection.Dispose();
                lock (this)
                {
                    (broken, Greeted) = (true, false);
                    Monitor.PulseAll(this);
                }
            }
        }

        void Handle(Fields fields, List<byte[]> message)
        {
            string type = fields.Text("type");
            if (type == "attention" && fields.Text("error") == null)
            {
                View? view;
                lock (this) view = Inbox.ViewOf(fields.NeededInteger("frame_seq"));
                if (view == null) return;
                var attention = new Attention(fields, message, view.Value);
                lock (this) Inbox.Attention[attention.Camera] = attention;
                return;
            }
            Posing posing = type == "pose" ? new Posing(fields) : null;
            string warning = null;
            lock (this)
            {
                switch (type)
                {
                    case "welcome" when !Greeted:
                        Outbox.ResumeAt(fields.NeededInteger("next_seq"));
                        Greeted = true;
                        goto case "ack";
                    case "ack":
                        long saved = Outbox.SavedSeq;
                        Outbox.Acknowledge(fields.NeededInteger("saved_seq"));
                        progressNs = Client.NowNs;
                        if (Outbox.SavedSeq > saved) savedNs = progressNs;
                        break;
                    case "resync": Greeted = false; break;
                    case "probe": probe = fields.NeededInteger("bridge_ns"); break;
                    case "refusal":
                        warning = NoteRefusal(fields.NeededText("reason"), fields.Integer("refused_seq"));
                        break;
                    case "command": Inbox.Add(new Command(fields), message[0]); break;
                    case "steering": Inbox.Steering[fields.NeededText("camera")] = new Steering(fields); break;
                    case "pose": Inbox.Posing = posing; break;
                }
                Monitor.PulseAll(this);
            }
            if (warning != null) options.Warn(warning);
        }

        string NoteRefusal(string reason, long? seq)
        {
            if (seq == null) return Rejection = $"The bridge at {options.Address} refused this client: {reason}";
            Outbox.Refuse(seq.Value);
            FirstRefusal ??= reason;
            return ++Refused <= 5 ? $"The bridge refused a message: {reason}" : null;
        }
    }
}
