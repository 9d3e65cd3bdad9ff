using System;
using Salbridge.Core;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Salbridge
{
    /// <summary>A picture that hangs in the world, and is drawn over it.</summary>
    internal sealed class Quad : IDisposable
    {
        readonly Texture2D texture =
            new Texture2D(1, 1, TextureFormat.RGBA32, false) { wrapMode = TextureWrapMode.Clamp };
        readonly Material material = new Material(Resources.Load<Shader>("Salbridge/Panel"));
        readonly Mesh mesh = new Mesh
        {
            vertices = new[]
            {
                new Vector3(-.5f, -.5f), new Vector3(-.5f, .5f), new Vector3(.5f, .5f), new Vector3(.5f, -.5f)
            },
            uv = new[] { new Vector2(0, 0), new Vector2(0, 1), new Vector2(1, 1), new Vector2(1, 0) },
            triangles = new[] { 0, 1, 2, 0, 2, 3 },
        };

        public readonly MeshRenderer Renderer;

        /// <param name="pixels">RGBA of a square picture.</param>
        public Quad(int order, params byte[] pixels)
        {
            var holder = new GameObject("salbridge panel");
            Object.DontDestroyOnLoad(holder);
            holder.AddComponent<MeshFilter>().sharedMesh = mesh;
            Renderer = holder.AddComponent<MeshRenderer>();
            (Renderer.sharedMaterial, Renderer.sortingOrder, material.mainTexture) = (material, order, texture);
            int side = (int)Math.Sqrt(pixels.Length / 4);
            Paint(side, side, pixels);
            Hang(null);
        }

        public void Paint(int width, int height, byte[] pixels)
        {
            if (texture.width != width || texture.height != height) texture.Reinitialize(width, height);
            texture.LoadRawTextureData(pixels);
            texture.Apply();
        }

        public void Hang(Panel? panel)
        {
            Renderer.enabled = panel != null;
            if (panel == null) return;
            Renderer.transform.Put(panel.Value.Middle);
            Renderer.transform.localScale = new Vector3(panel.Value.Width, panel.Value.Height, 1);
        }

        public void Dispose()
        {
            if (Renderer != null) Object.Destroy(Renderer.gameObject);
            foreach (Object made in new Object[] { texture, material, mesh }) Object.Destroy(made);
        }
    }
}
