using System.Collections.Generic;

namespace Salbridge.Core
{
    /// <summary>Ids that come from names, so that a replay finds the same objects in another run.</summary>
    public sealed class InstanceIds
    {
        const int Count = 65535;
        readonly HashSet<int> taken = new HashSet<int>();

        /// <summary>An id that is not in use, or 0 if all are.</summary>
        public int Take(string name)
        {
            if (taken.Count == Count) return 0;
            uint hash = 2166136261;  // FNV-1a; string.GetHashCode may differ between runs
            foreach (char letter in name) hash = unchecked((hash ^ letter) * 16777619);
            int id = (int)(hash % Count) + 1;
            while (!taken.Add(id)) id = id % Count + 1;
            return id;
        }

        public void Release(int id) => taken.Remove(id);
    }
}
