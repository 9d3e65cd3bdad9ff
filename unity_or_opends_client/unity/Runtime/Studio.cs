using System;
using System.Collections.Generic;
using System.Linq;
using Salbridge.Core;
using UnityEngine;
using UnityEngine.Rendering;
using Object = UnityEngine.Object;

namespace Salbridge
{
    /// <summary>Shoots every camera's frames, with one Unity camera and a few films of each size.</summary>
    internal sealed class Studio : IDisposable
    {
        const int MostFilms = 8;
        readonly Client client;
        readonly List<Film> films = new List<Film>();
        readonly bool ownsCamera;
        readonly float fovDeg;

        public readonly Camera Camera;
        public readonly ShapePass Shapes;

        public Studio(Client client, Census census, Camera head, Camera given, float fovDeg)
        {
            (this.client, this.fovDeg, Shapes, Camera) = (client, fovDeg, new ShapePass(census), given);
            ownsCamera = given == null;
            if (ownsCamera)
            {
                Camera = new GameObject("salbridge camera").AddComponent<Camera>();
                Object.DontDestroyOnLoad(Camera.gameObject);
                (Camera.clearFlags, Camera.backgroundColor) = (head.clearFlags, head.backgroundColor);
                (Camera.nearClipPlane, Camera.farClipPlane) = (head.nearClipPlane, head.farClipPlane);
                Camera.cullingMask = head.cullingMask;
            }
            Camera.enabled = false;
            if (GraphicsSettings.currentRenderPipeline == null) Camera.stereoTargetEye = StereoTargetEyeMask.None;
        }

        /// <summary>A film of this size that is not busy, or null.</summary>
        public Film Free(Vector2Int size)
        {
            var (width, height, count) = (size.x, size.y, 0);
            foreach (Film film in films)
            {
                if (film.Plate.Width != width || film.Plate.Height != height) continue;
                if (!film.Plate.Busy) return film;
                count++;
            }
            if (count == MostFilms) return null;
            films.Add(new Film(width, height, fovDeg));
            return films.Last();
        }

        /// <summary>The pose and time are those of now, not of when the pixels arrive.</summary>
        public void Shoot(Film film, long timeNs, View view, IEnumerable<Renderer> unseen)
        {
            Renderer[] hidden = unseen.Where(part => !part.forceRenderingOff).ToArray();
            foreach (Renderer part in hidden) part.forceRenderingOff = true;
            try { film.Expose(Camera, Shapes, view.Placement, failed => client.EndFrame(film.Plate, failed)); }
            finally { foreach (Renderer part in hidden) part.forceRenderingOff = false; }
            view.Fov = film.Fov;
            client.BeginFrame(timeNs, view, film.Plate);
        }

        /// <summary>Only after the client is closed.</summary>
        public void Dispose()
        {
            foreach (Film film in films) film.Dispose();
            Shapes.Dispose();
            if (ownsCamera && Camera != null) Object.Destroy(Camera.gameObject);
        }
    }
}
