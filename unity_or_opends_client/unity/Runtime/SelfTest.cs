using System.Collections.Generic;
using System.Linq;
using Salbridge.Core;
using UnityEngine;
using UnityEngine.Rendering;

namespace Salbridge
{
    /// <summary>
    /// Checks the rig, the scale, and the whole way of a picture through this pipeline and graphics API.
    /// </summary>
    internal static class SelfTest
    {
        public static void Run(Bridge bridge)
        {
            if (bridge.Client == null || bridge.Stage.Recording)
            {
                Debug.LogWarning("salbridge: run the self-test in play mode, outside a trial.");
                return;
            }
            string[] faults = Rig(bridge).Concat(Scene(bridge)).Concat(Picture(bridge)).ToArray();
            foreach (string fault in faults) Debug.LogError("salbridge self-test: " + fault);
            string setup = $"{SystemInfo.graphicsDeviceType}, {QualitySettings.activeColorSpace} colour space";
            Debug.Log($"salbridge self-test: {faults.Length} faults ({setup}). Now run `salbridge check`.");
        }

        static IEnumerable<string> Rig(Bridge bridge)
        {
            Transform head = bridge.head.transform;
            if (!head.IsChildOf(bridge.rig))
                yield return "Head is not inside Rig, so nothing can carry the participant.";
            if (Vector3.Distance(head.lossyScale, Vector3.one) > 0.01f)
                yield return $"The head's scale is {head.lossyScale}. Set it and its parents to 1.";
            if (head.parent != null && Vector3.Angle(head.parent.up, Vector3.up) > 1) yield return "The rig is tilted.";
            float heightM = Physics
                .RaycastAll(head.position, Vector3.down, Mathf.Infinity, ~0, QueryTriggerInteraction.Ignore)
                .Where(hit => !hit.transform.IsChildOf(bridge.rig))
                .Select(hit => hit.distance).DefaultIfEmpty(float.NaN).Min();
            if (float.IsNaN(heightM))
                Debug.Log("salbridge self-test: no collider is below the head, so its height is unchecked.");
            if (heightM < 0.9f || heightM > 2.2f)
                yield return $"The eyes are {heightM:0.00} above the ground. Is the rig's camera offset right?";
            if (!(XrDevices.Head is Placement tracked)) yield break;
            if (bridge.rig == head)
                yield return "Rig must be a parent of Head, since the headset overwrites the head's pose.";
            if (Quaternion.Angle(head.localRotation, tracked.Rotation.ToUnity()) > 3
                || Vector3.Distance(head.localPosition, tracked.Position.ToUnity()) > 0.05f)
                yield return "Head is offset from the headset, so gaze would miss. Choose the tracked camera.";
            if (bridge.gaze == Bridge.GazeSource.OpenXR && XrDevices.Gaze() == null)
                yield return "OpenXR has no eye tracker. Add the Eye Gaze Interaction Profile in Project Settings.";
        }

        static IEnumerable<string> Scene(Bridge bridge)
        {
            Renderer[] unlabelled = bridge.Census.Refresh()
                .Where(part => Census.IsSolid(part) && bridge.Census.CodeOf(part) == 0
                    && !part.name.StartsWith("salbridge"))
                .OrderByDescending(part => part.bounds.size.magnitude).ToArray();
            if (unlabelled.Length > 0)
            {
                string largest = string.Join(", ", unlabelled.Take(8).Select(part => part.name));
                Debug.LogWarning(
                    $"salbridge self-test: {unlabelled.Length} renderers have no class. The largest: {largest}.");
            }
            foreach (Actor actor in bridge.Census.Actors.Where(actor => actor.Present))
            {
                Vector3 size = actor.Thing.Size.Value.ToUnity();
                if (actor.Label == Label.Car && (size.z < 2.3f || size.z > 7 || size.x > size.z)
                    || actor.Label == Label.Person && (size.y < 0.8f || size.y > 2.4f))
                    yield return $"{actor.Root.name} measures {size}: not one {actor.Label} in metres, facing +Z.";
            }
        }

        static IEnumerable<string> Picture(Bridge bridge)
        {
            if (!SystemInfo.supportsAsyncGPUReadback)
                return new[] { "This graphics API has no asynchronous readback." };
            Camera camera = bridge.Studio.Camera;
            var usual = (camera.clearFlags, camera.backgroundColor, camera.cullingMask, camera.farClipPlane);
            (camera.clearFlags, camera.backgroundColor) = (CameraClearFlags.SolidColor, Color.black);
            (camera.cullingMask, camera.farClipPlane) = (1, 2 * TestCard.DistanceM);
            var aloft = Placement.Facing(
                bridge.head.transform.ToCore().Position + 1000 * Vector3.up.ToCore(), Vector3.one.ToCore());
            using var card = new Quad(0, TestCard.Colour);
            using var film = new Film(64, 64, TestCard.FovDeg);
            card.Renderer.gameObject.AddComponent<Labelled>().label = TestCard.CardLabel;
            card.Hang(TestCard.Before(aloft));
            bool failed = true;
            film.Expose(camera, bridge.Studio.Shapes, aloft, result => failed = result);
            AsyncGPUReadback.WaitAllRequests();
            (camera.clearFlags, camera.backgroundColor, camera.cullingMask, camera.farClipPlane) = usual;
            if (failed) return new[] { "Reading a frame back from the graphics card failed." };
            return TestCard.Faults(film.Plate, (ushort)(int)bridge.Census.CodeOf(card.Renderer));
        }
    }
}
