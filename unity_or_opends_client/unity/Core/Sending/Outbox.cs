using System;
using System.Collections.Generic;

namespace Salbridge.Core
{
    internal sealed class Entry
    {
        public Outgoing Message;
        public Entry Next;
        public long Bytes, SentBytes;
        /// <summary>Dropped messages, which count as lost once this gap has to be sent in their place.</summary>
        public long Unreported;
        public long AddedNs;
        public bool Refused;

        public bool AwaitsImages => Message.Type == "frame" && Message.Images == null;
    }

    /// <summary>
    /// The numbered messages that are not yet on the bridge's disk, as a linked list. Numbers stay contiguous: a
    /// message that must be dropped gives its number to a gap. The caller holds the lock.
    /// </summary>
    internal sealed class Outbox
    {
        public const long EntryBytes = 500;
        const long WindowBytes = 64 << 20, ReadbackPatienceNs = 5_000_000_000;
        const int SpareEntries = 8192, SpareImages = 4;

        readonly long capacity;
        readonly Stack<Entry> spare = new Stack<Entry>(SpareEntries);
        readonly List<Images> spareImages = new List<Images>();
        readonly Queue<Entry> frames = new Queue<Entry>(), unrecorded = new Queue<Entry>();
        Entry oldest, unsent, newest;
        long bytes, imageBytes, window;

        public long SavedSeq { get; private set; }
        public long LastSeq { get; private set; }
        public long Dropped { get; private set; }
        /// <summary>The trial that is open after <see cref="SavedSeq"/>.</summary>
        public Outgoing? SavedTrial { get; private set; }
        public long Pending => LastSeq - SavedSeq;
        public bool AwaitsAck => oldest != unsent;

        public Outbox(long capacity)
        {
            this.capacity = capacity;
            while (spare.Count < SpareEntries) spare.Push(new Entry());
        }

        public Entry Add(in Outgoing message, long size)
        {
            Entry entry = spare.Count > 0 ? spare.Pop() : new Entry();
            entry.Message = message;
            entry.Message.Seq = ++LastSeq;
            (entry.Bytes, entry.AddedNs) = (size, Client.NowNs);
            if (newest != null) newest.Next = entry;
            newest = entry;
            oldest ??= entry;
            unsent ??= entry;
            bytes += size;
            MakeRoom();
            return entry;
        }

        public Images TakeSpareImages(Plate plate)
        {
            Images images = spareImages.Find(each => each.Fits(plate));
            spareImages.Remove(images);
            return images;
        }

        /// <summary>Gives a frame its images. Without any it becomes a gap.</summary>
        public void Fill(Plate plate, Images images)
        {
            Entry entry = plate.Entry;
            if (entry.Message.Seq != plate.Seq || !entry.AwaitsImages) return;  // it was given up
            if (images == null)
            {
                Drop(entry);
                return;
            }
            entry.Message.Images = images;
            imageBytes += images.Bytes;
            (entry.Message.Unwanted ? unrecorded : frames).Enqueue(entry);
            MakeRoom();
        }

        public void DropFramesWithoutImages()
        {
            for (Entry entry = unsent; entry != null; entry = entry.Next)
                if (entry.AwaitsImages) Drop(entry);
        }

        /// <summary>Counts the message as sent.</summary>
        public bool TryNext(out Outgoing message)
        {
            message = default;
            if (unsent == null || window >= WindowBytes) return false;
            if (unsent.AwaitsImages && Client.NowNs - unsent.AddedNs < ReadbackPatienceNs) return false;
            if (unsent.AwaitsImages) Drop(unsent);
            message = unsent.Message;
            window += unsent.SentBytes = unsent.Bytes + (message.Images?.Bytes ?? 0);
            Dropped += unsent.Unreported;
            unsent.Unreported = 0;
            unsent = unsent.Next;
            return true;
        }

        public void ResumeAt(long nextSeq)
        {
            Entry wasNext = unsent;
            for (Entry entry = oldest; entry != wasNext; entry = entry.Next) entry.SentBytes = 0;
            window = 0;
            for (unsent = oldest; unsent != null && unsent.Message.LastSeq < nextSeq;) unsent = unsent.Next;
        }

        public void Refuse(long seq)
        {
            for (Entry entry = oldest; entry != null && entry.Message.Seq <= seq; entry = entry.Next)
                entry.Refused |= entry.Message.Seq == seq;
        }

        public void Acknowledge(long savedSeq)
        {
            SavedSeq = Math.Max(SavedSeq, Math.Min(savedSeq, LastSeq));
            while (frames.Count > 0 && frames.Peek().Message.Seq <= SavedSeq) frames.Dequeue();
            while (unrecorded.Count > 0 && unrecorded.Peek().Message.Seq <= SavedSeq) unrecorded.Dequeue();
            while (oldest != null && oldest.Message.LastSeq <= SavedSeq)
            {
                Entry entry = oldest;
                oldest = entry.Next;
                if (unsent == entry) unsent = oldest;
                if (oldest == null) newest = null;
                window -= entry.SentBytes;
                if (entry.Message.IsTrial)
                    SavedTrial = entry.Message.Type == "trial_start" && !entry.Refused
                        ? entry.Message
                        : (Outgoing?)null;
                if (entry.Message.Images is Images images)
                {
                    imageBytes -= images.Bytes;
                    if (spareImages.Count == SpareImages) spareImages.RemoveAt(0);
                    spareImages.Add(images);
                }
                Retire(entry);
            }
        }

        void Retire(Entry entry)
        {
            bytes -= entry.Bytes;
            (entry.Message, entry.Next, entry.SentBytes, entry.Unreported, entry.Refused) =
                (default, null, 0, 0, false);
            if (spare.Count < SpareEntries) spare.Push(entry);
        }

        /// <summary>Its images are not reused, since they may be on their way out.</summary>
        void Drop(Entry entry)
        {
            Outgoing lost = entry.Message;
            if (lost.Type == "gap") return;
            imageBytes -= lost.Images?.Bytes ?? 0;
            bytes += EntryBytes - entry.Bytes;
            entry.Message =
                new Outgoing { Type = "gap", Seq = lost.Seq, TimeNs = lost.TimeNs, Unwanted = lost.Unwanted };
            (entry.Bytes, entry.Unreported) = (EntryBytes, lost.Unwanted ? 0 : 1);
        }

        /// <summary>Drops the oldest frames but never the newest, the unrecorded first, then old samples.</summary>
        void MakeRoom()
        {
            while (bytes + imageBytes > capacity && unrecorded.Count > 1) Drop(unrecorded.Dequeue());
            while (bytes + imageBytes > capacity && frames.Count > 1) Drop(frames.Dequeue());
            if (bytes <= capacity) return;
            long enough = capacity - Math.Min(capacity / 2, 1000 * EntryBytes);
            for (Entry entry = unsent, gap = null; entry != null && entry != newest && bytes > enough;)
            {
                Entry next = entry.Next;
                bool stays = entry.Message.IsTrial || entry.Message.Type == "frame";
                if (!stays) Drop(entry);
                if (stays || gap == null) gap = stays ? null : entry;
                else Merge(gap, entry);
                entry = next;
            }
        }

        void Merge(Entry gap, Entry next)
        {
            gap.Message.More += next.Message.More + 1;
            gap.Unreported += next.Unreported;
            if (gap.Message.Unwanted != next.Message.Unwanted)  // the recording will count all of them as lost
                gap.Unreported += gap.Message.Unwanted ? gap.Message.More - next.Message.More : next.Message.More + 1;
            gap.Message.Unwanted &= next.Message.Unwanted;
            gap.Next = next.Next;
            Retire(next);
        }
    }
}
