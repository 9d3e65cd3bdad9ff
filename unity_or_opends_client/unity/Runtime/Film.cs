using System;
using Salbridge.Core;
using Unity.Collections;
using Unity.Collections.LowLevel.Unsafe;
using UnityEngine;
using UnityEngine.Rendering;
using Object = UnityEngine.Object;

namespace Salbridge
{
    /// <summary>One camera's render targets, and the memory that they are read back into.</summary>
    internal sealed class Film : IDisposable
    {
        readonly RenderTexture colourTarget, shapeTarget;
        NativeArray<byte> colour, shapes;

        public readonly Plate Plate;
        public readonly Fov Fov;

        public unsafe Film(int width, int height, float fovDeg)
        {
            colourTarget =
                new RenderTexture(width, height, 24, RenderTextureFormat.ARGB32, RenderTextureReadWrite.Default);
            shapeTarget =
                new RenderTexture(width, height, 24, RenderTextureFormat.RGFloat, RenderTextureReadWrite.Linear);
            colourTarget.Create();
            shapeTarget.Create();
            colour = new NativeArray<byte>(4 * width * height, Allocator.Persistent);
            shapes = new NativeArray<byte>(8 * width * height, Allocator.Persistent);
            Plate = new Plate(width, height, (IntPtr)colour.GetUnsafePtr(), (IntPtr)shapes.GetUnsafePtr());
            Fov = Fov.Across(fovDeg, width, height);
        }

        /// <summary>
        /// Renders at once. Some display frames later, <paramref name="done"/> is told whether it failed.
        /// </summary>
        public void Expose(Camera camera, ShapePass shapePass, in Placement from, Action<bool> done)
        {
            camera.transform.Put(from);
            camera.targetTexture = colourTarget;
            camera.aspect = (float)Plate.Width / Plate.Height;
            camera.fieldOfView = 2 * Fov.Up * Mathf.Rad2Deg;
            var request = new RenderPipeline.StandardRequest { destination = colourTarget };
            if (RenderPipeline.SupportsRenderRequest(camera, request))
                RenderPipeline.SubmitRenderRequest(camera, request);
            else camera.Render();
            shapePass.Draw(camera, shapeTarget);

            var (awaited, failed) = (2, false);
            void Arrived(AsyncGPUReadbackRequest readback)
            {
                failed |= readback.hasError;
                if (--awaited == 0) done(failed);
            }
            AsyncGPUReadback.RequestIntoNativeArray(ref colour, colourTarget, 0, Arrived);
            AsyncGPUReadback.RequestIntoNativeArray(ref shapes, shapeTarget, 0, Arrived);
        }

        /// <summary>Only once the plate is not busy.</summary>
        public void Dispose()
        {
            colour.Dispose();
            shapes.Dispose();
            Object.Destroy(colourTarget);
            Object.Destroy(shapeTarget);
        }
    }
}
