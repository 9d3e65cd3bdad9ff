using System.Collections.Generic;
using Salbridge.Core;
using UnityEngine;

namespace Salbridge
{
    /// <summary>Gives a pedestrian a camera, and moves them as the bridge steers.</summary>
    [AddComponentMenu("salbridge/Simulated Pedestrian"), DisallowMultipleComponent]
    public sealed class SimulatedPedestrian : MonoBehaviour
    {
        const float EyeHeightM = 1.6f, TurnDegS = 240;
        internal static readonly List<SimulatedPedestrian> All = new List<SimulatedPedestrian>();
        internal readonly Beat Frames = new Beat(Beat.FrameHz);
        Quaternion? gaze;

        [Tooltip("Between the eyes, facing +Z. Steering turns it. By default a point 1.6 m above this object.")]
        public Transform eyes;
        public TaskContext context;
        [Tooltip("Keep their frames in the recording. They never enter a dataset.")]
        public bool record;

        /// <summary>The object's name, with a number if another pedestrian has that.</summary>
        public string CameraName { get; private set; }
        /// <summary>For an animation to follow.</summary>
        public Vector3 Velocity { get; private set; }

        internal Placement Head => eyes != null
            ? eyes.ToCore()
            : new Placement(
                (transform.position + EyeHeightM * Vector3.up).ToCore(), (gaze ?? transform.rotation).ToCore());

        void OnEnable()
        {
            CameraName = name;
            for (int n = 2; CameraName == View.HeadCamera || All.Exists(other => other.CameraName == CameraName); n++)
                CameraName = $"{name} {n}";
            All.Add(this);
        }

        void OnDisable() => All.Remove(this);

        internal void Steer(Steering steering)
        {
            (Velocity, gaze) = (steering?.Velocity.ToUnity() ?? Vector3.zero, steering?.Head.ToUnity());
            if (steering == null) return;
            if (TryGetComponent(out CharacterController controller)) controller.SimpleMove(Velocity);
            else transform.position += Velocity * Time.deltaTime;
            var heading = new Vector3(Velocity.x, 0, Velocity.z);
            if (heading.magnitude > 0.05f)
            {
                Quaternion wanted = Quaternion.LookRotation(heading);
                transform.rotation = Quaternion.RotateTowards(transform.rotation, wanted, TurnDegS * Time.deltaTime);
            }
            if (eyes != null) eyes.rotation = gaze.Value;
        }
    }
}
