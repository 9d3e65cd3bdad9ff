using System.Collections.Generic;
using System.Linq;

namespace Salbridge.Core
{
    /// <summary>What the bridge has sent for the simulator. The caller holds the lock.</summary>
    internal sealed class Inbox
    {
        const int MostCommands = 256;
        readonly (long seq, View view)[] views = new (long, View)[1024];
        int viewCount;
        byte[] lastCommand;

        public readonly Queue<Command> Commands = new Queue<Command>();
        public readonly Dictionary<string, Attention> Attention = new Dictionary<string, Attention>();
        public readonly Dictionary<string, Steering> Steering = new Dictionary<string, Steering>();
        public Posing Posing;

        public void Remember(long seq, in View view) => views[viewCount = (viewCount + 1) % views.Length] = (seq, view);

        public View? ViewOf(long seq)
        {
            for (int i = 0; i < views.Length; i++)
                if (views[i].seq == seq) return views[i].view;
            return null;
        }

        /// <summary>A study repeats itself, also to those who never read.</summary>
        public void Add(Command command, byte[] header)
        {
            if (Commands.Count > 0 && header.SequenceEqual(lastCommand)) return;
            if (Commands.Count == MostCommands) Commands.Dequeue();
            Commands.Enqueue(command);
            lastCommand = header;
        }
    }
}
