using System;
using Salbridge.Core;

namespace Salbridge
{
    /// <summary>The two factors of a task, in a form that the Inspector can show.</summary>
    [Serializable]
    public struct TaskContext
    {
        public enum Factor { Unknown, Yes, No }

        public Factor timePressure, risky;

        internal Context ToCore() => new Context { TimePressure = Flag(timePressure), Risky = Flag(risky) };

        static bool? Flag(Factor factor) => factor == Factor.Unknown ? (bool?)null : factor == Factor.Yes;
    }
}
