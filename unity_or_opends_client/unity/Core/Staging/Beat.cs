namespace Salbridge.Core
{
    /// <summary>Keeps its rate on average, whatever the times at which it is asked.</summary>
    public sealed class Beat
    {
        public const int FrameHz = 3, WorldHz = 15;
        readonly long periodNs;
        long? dueNs;

        public Beat(int hz) => periodNs = 1_000_000_000 / hz;

        public void Restart() => dueNs = null;

        public bool Due(long timeNs)
        {
            long due = dueNs ?? timeNs;
            if (timeNs < due) return false;
            dueNs = due + ((timeNs - due) / periodNs + 1) * periodNs;
            return true;
        }
    }
}
