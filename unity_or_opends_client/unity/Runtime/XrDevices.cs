using System.Collections.Generic;
using Salbridge.Core;
using UnityEngine;
using UnityEngine.XR;

namespace Salbridge
{
    /// <summary>
    /// The headset, OpenXR's Eye Gaze Interaction Profile, and the button that goes on from an instruction.
    /// </summary>
    internal static class XrDevices
    {
        static readonly InputFeatureUsage<Vector3> GazePosition = new InputFeatureUsage<Vector3>("gazePosition");
        static readonly InputFeatureUsage<Quaternion> GazeRotation = new InputFeatureUsage<Quaternion>("gazeRotation");
        static readonly List<InputDevice> Found = new List<InputDevice>();

        /// <summary>In tracking space.</summary>
        public static Placement? Head =>
            Read(InputDevices.GetDeviceAtXRNode(XRNode.CenterEye), CommonUsages.centerEyePosition,
                CommonUsages.centerEyeRotation);

        /// <summary>Null without an eye tracker. OpenXR gives it in tracking space, so the rig plays no part.</summary>
        public static Gaze? Gaze()
        {
            InputDevices.GetDevicesWithCharacteristics(InputDeviceCharacteristics.EyeTracking, Found);
            foreach (InputDevice device in Found)
            {
                if (!device.TryGetFeatureValue(CommonUsages.isTracked, out bool tracked) || !tracked) continue;
                if (Read(device, GazePosition, GazeRotation) is Placement eyes && Head is Placement head)
                    return Core.Gaze.InHead(eyes, head);
            }
            return Found.Count > 0 ? new Gaze() : (Gaze?)null;
        }

        public static bool ProceedIsHeld()
        {
#if ENABLE_LEGACY_INPUT_MANAGER
            if (Input.GetKey(KeyCode.Space) || Input.GetKey(KeyCode.JoystickButton0)) return true;
#endif
            InputDevices.GetDevicesWithCharacteristics(InputDeviceCharacteristics.Controller, Found);
            return Found.Exists(device => device.TryGetFeatureValue(CommonUsages.triggerButton, out bool held) && held);
        }

        static Placement? Read(
            InputDevice device, InputFeatureUsage<Vector3> position, InputFeatureUsage<Quaternion> rotation) =>
            device.TryGetFeatureValue(position, out Vector3 place)
                && device.TryGetFeatureValue(rotation, out Quaternion turn)
                ? new Placement(place.ToCore(), turn.ToCore())
                : (Placement?)null;
    }
}
