using System;
using System.Collections.Concurrent;
using System.Threading;

namespace Salbridge.Core
{
    /// <summary>Turns plates into images on a thread of its own, which no trouble of the network can hold up.</summary>
    internal sealed class Darkroom
    {
        readonly BlockingCollection<Plate> plates = new BlockingCollection<Plate>();
        readonly Link link;
        readonly Thread thread;

        public Darkroom(Link link)
        {
            this.link = link;
            thread = new Thread(Run) { IsBackground = true, Name = "salbridge images" };
            thread.Start();
        }

        public void Add(Plate plate) => plates.Add(plate);

        void Run()
        {
            foreach (Plate plate in plates.GetConsumingEnumerable())
            {
                Images images;
                lock (link) images = link.Outbox.TakeSpareImages(plate);
                try { images = (images ?? new Images(plate)).Develop(plate); }
                catch (OutOfMemoryException) { }  // the frame becomes a gap
                Finish(plate, images);
            }
        }

        public void Finish(Plate plate, Images images)
        {
            lock (link)
            {
                link.Outbox.Fill(plate, images);
                plate.InUse = false;
                Monitor.PulseAll(link);
            }
        }

        /// <summary>Afterwards no plate is read any more.</summary>
        public void Close()
        {
            plates.CompleteAdding();
            thread.Join();
        }
    }
}
