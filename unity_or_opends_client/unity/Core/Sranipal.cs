using System;
using System.Numerics;

namespace Salbridge.Core
{
    /// <summary>Reads the samples of a Vive Pro Eye.</summary>
    public sealed class Sranipal
    {
        const long Ms = 1_000_000, DriftShare = 5000;
        int? lastStampMs;
        long lastNs;

        /// <summary>SRanipal's +X is left, and its origins are in millimetres.</summary>
        public static Eye EyeOf(ulong validBits, Vector3 originMm, Vector3 direction, float openness, float pupilMm)
        {
            var flip = new Vector3(-1, 1, 1);
            return new Eye
            {
                Origin = (validBits & 1) != 0 ? originMm * flip / 1000 : (Vector3?)null,
                Direction = (validBits & 2) != 0 && direction != Vector3.Zero ? direction * flip : (Vector3?)null,
                PupilMm = (validBits & 4) != 0 ? pupilMm : (float?)null,
                Openness = (validBits & 8) != 0 ? openness : (float?)null,
            };
        }

        /// <summary>
        /// A sample's time on the client's clock, or null if it repeats the last. Callbacks come up to 20 ms late, so
        /// this keeps the tracker's own spacing, and follows the earliest arrivals. The tracker's stamp wraps.
        /// </summary>
        public long? TimeOf(int stampMs, long arrivedNs)
        {
            if (stampMs == lastStampMs) return null;
            long stepNs = unchecked(stampMs - (lastStampMs ?? stampMs)) * Ms;
            long dueNs = lastNs + stepNs + stepNs / DriftShare;
            bool restarted = stepNs <= 0 || arrivedNs - dueNs > 500 * Ms;
            lastStampMs = stampMs;
            return lastNs = restarted ? arrivedNs : Math.Min(arrivedNs, dueNs);
        }
    }
}
