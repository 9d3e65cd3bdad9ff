using System;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Rendering;
using Object = UnityEngine.Object;

namespace Salbridge
{
    /// <summary>
    /// Draws class, instance and depth with a command buffer and matrices of its own, since URP supports neither
    /// replacement shaders nor SetViewProjectionMatrices.
    /// </summary>
    internal sealed class ShapePass : IDisposable
    {
        static readonly int Code = Shader.PropertyToID("_SalbridgeCode");
        readonly Census census;
        readonly CommandBuffer commands = new CommandBuffer { name = "salbridge labels and depth" };
        readonly Material plain = new Material(Resources.Load<Shader>("Salbridge/Shapes"));
        readonly Dictionary<Material, Material> special = new Dictionary<Material, Material>();
        readonly Dictionary<TerrainData, Mesh> grounds = new Dictionary<TerrainData, Mesh>();
        readonly HashSet<Renderer> otherDetail = new HashSet<Renderer>();
        readonly List<Material> materials = new List<Material>();

        public ShapePass(Census census) => this.census = census;

        public void Draw(Camera camera, RenderTexture target)
        {
            commands.Clear();
            commands.SetRenderTarget(target);
            commands.ClearRenderTarget(true, true, Color.clear);
            commands.SetGlobalMatrix("_SalbridgeView", camera.worldToCameraMatrix);
            commands.SetGlobalMatrix("_SalbridgeProjection", GL.GetGPUProjectionMatrix(camera.projectionMatrix, true));
            Plane[] frustum = GeometryUtility.CalculateFrustumPlanes(camera);
            bool Sees(Component each) => (camera.cullingMask & 1 << each.gameObject.layer) != 0;
            ChooseDetail(camera);
            foreach (Renderer part in census.Refresh())
            {
                if (!Census.IsSolid(part) || !GeometryUtility.TestPlanesAABB(frustum, part.bounds)) continue;
                if (!Sees(part) || part.forceRenderingOff || otherDetail.Contains(part)) continue;
                if (part.shadowCastingMode == ShadowCastingMode.ShadowsOnly) continue;
                commands.SetGlobalFloat(Code, census.CodeOf(part));
                part.GetSharedMaterials(materials);
                for (int i = 0; i < materials.Count; i++)
                    if (materials[i] != null) commands.DrawRenderer(part, For(materials[i]), i, 0);
            }
            foreach (Terrain terrain in Terrain.activeTerrains)
            {
                TerrainData data = terrain.terrainData;
                if (data == null || !Sees(terrain)) continue;
                if (!grounds.TryGetValue(data, out Mesh ground)) grounds[data] = ground = TerrainMesh.Of(data);
                commands.SetGlobalFloat(Code, census.CodeOf(terrain));
                commands.DrawMesh(ground, Matrix4x4.Translate(terrain.GetPosition()), plain, 0, 0);
            }
            Graphics.ExecuteCommandBuffer(commands);
        }

        /// <summary>The level of detail that this camera shows: by the share of the picture's height.</summary>
        void ChooseDetail(Camera camera)
        {
            otherDetail.Clear();
            float zoom = QualitySettings.lodBias / (2 * Mathf.Tan(camera.fieldOfView * Mathf.Deg2Rad / 2));
            foreach (LODGroup group in Object.FindObjectsByType<LODGroup>(FindObjectsSortMode.None))
            {
                if (!group.enabled) continue;
                Vector3 scale = group.transform.lossyScale;
                Vector3 place = group.transform.TransformPoint(group.localReferencePoint);
                float size =
                    group.size * Mathf.Max(Mathf.Abs(scale.x), Mathf.Max(Mathf.Abs(scale.y), Mathf.Abs(scale.z)));
                float share = zoom * size / Vector3.Distance(place, camera.transform.position);
                LOD[] levels = group.GetLODs();
                int shown = Array.FindIndex(levels, level => share >= level.screenRelativeTransitionHeight);
                foreach (LOD level in levels) otherDetail.UnionWith(level.renderers);
                if (shown >= 0)
                    otherDetail.ExceptWith(
                        levels[Mathf.Clamp(QualitySettings.maximumLODLevel, shown, levels.Length - 1)].renderers);
            }
        }

        /// <summary>
        /// Leaves and fences keep their holes, and two-sided surfaces their backs. Glass counts as solid.
        /// </summary>
        Material For(Material original)
        {
            if (special.TryGetValue(original, out Material made)) return made;
            float cull = original.HasFloat("_Cull") ? original.GetFloat("_Cull") : (float)CullMode.Back;
            bool holed = original.renderQueue >= (int)RenderQueue.AlphaTest;
            if (!holed && cull == (float)CullMode.Back) return plain;
            special[original] = made = new Material(plain);
            made.SetFloat("_Cull", cull);
            string map = original.HasTexture("_BaseMap") ? "_BaseMap" : "_MainTex";
            if (!holed || !original.HasTexture(map)) return made;
            bool cut = original.renderQueue < (int)RenderQueue.Transparent && original.HasFloat("_Cutoff");
            made.SetFloat("_Cutoff", cut ? original.GetFloat("_Cutoff") : 0.1f);
            made.mainTexture = original.GetTexture(map);
            (made.mainTextureScale, made.mainTextureOffset) =
                (original.GetTextureScale(map), original.GetTextureOffset(map));
            return made;
        }

        public void Dispose()
        {
            commands.Release();
            Object.Destroy(plain);
            foreach (Material material in special.Values) Object.Destroy(material);
            foreach (Mesh ground in grounds.Values) Object.Destroy(ground);
        }
    }
}
