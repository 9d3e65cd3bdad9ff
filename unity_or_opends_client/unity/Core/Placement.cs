using System;
using System.Numerics;

namespace Salbridge.Core
{
    /// <summary>Where something is, and how it is turned. Its front is +Z.</summary>
    public readonly struct Placement
    {
        public readonly Vector3 Position;
        public readonly Quaternion Rotation;

        public Placement(Vector3 position, Quaternion rotation) => (Position, Rotation) = (position, rotation);

        public Vector3 Forward => Vector3.Transform(Vector3.UnitZ, Rotation);

        public Vector3 ToWorld(Vector3 local) => Position + Vector3.Transform(local, Rotation);

        public Placement Moved(float right, float up, float forward) =>
            new Placement(ToWorld(new Vector3(right, up, forward)), Rotation);

        /// <summary>Upright, with the compass heading of <paramref name="direction"/>.</summary>
        public static Placement Facing(Vector3 position, Vector3 direction) =>
            new Placement(position, Quaternion.CreateFromYawPitchRoll(MathF.Atan2(direction.X, direction.Z), 0, 0));
    }
}
