using System;
using System.Runtime.InteropServices;
using AOT;
using Salbridge.Core;
using UnityEngine;
using ViveSR.anipal.Eye;

namespace Salbridge.Samples
{
    /// <summary>
    /// Sends the Vive Pro Eye's 120 Hz gaze. Put it beside the Bridge, and in the SRanipal Eye Framework choose version
    /// 2 and enable the data callback.
    /// </summary>
    [RequireComponent(typeof(Bridge))]
    public sealed class SranipalGaze : MonoBehaviour
    {
        const float UsualDelayMs = 50;
        static readonly SRanipal_Eye_v2.CallbackBasic Callback = OnEyes;  // kept, since native code holds its address
        static readonly Sranipal Clock = new Sranipal();
        static volatile Client client;
        IntPtr registered;
        Bridge bridge;

        void Awake()
        {
            bridge = GetComponent<Bridge>();
            bridge.gaze = Bridge.GazeSource.Script;
            if (bridge.gazeDelayMs == 0) bridge.gazeDelayMs = UsualDelayMs;
        }

        void Update()
        {
            client = bridge.Client;
            if (registered != IntPtr.Zero
                || SRanipal_Eye_Framework.Status != SRanipal_Eye_Framework.FrameworkStatus.WORKING) return;
            registered = Marshal.GetFunctionPointerForDelegate(Callback);
            SRanipal_Eye_v2.WrapperRegisterEyeDataCallback(registered);
        }

        /// <summary>It comes before any OnDisable, and so before the framework shuts the tracker down.</summary>
        void OnApplicationQuit() => enabled = false;

        void OnDisable()
        {
            client = null;
            if (registered != IntPtr.Zero) SRanipal_Eye_v2.WrapperUnRegisterEyeDataCallback(registered);
            registered = IntPtr.Zero;
        }

        /// <summary>On the tracker's thread, so it touches no Unity object.</summary>
        [MonoPInvokeCallback(typeof(SRanipal_Eye_v2.CallbackBasic))]
        static void OnEyes(ref EyeData_v2 data)
        {
            if (Clock.TimeOf(data.timestamp, Client.NowNs) is long timeNs)
                client?.SendGaze(timeNs, Gaze.OfEyes(EyeOf(data.verbose_data.left), EyeOf(data.verbose_data.right)));
        }

        static Core.Eye EyeOf(in SingleEyeData eye) => Sranipal.EyeOf(
            eye.eye_data_validata_bit_mask, eye.gaze_origin_mm.ToCore(), eye.gaze_direction_normalized.ToCore(),
            eye.eye_openness, eye.pupil_diameter_mm);
    }
}
