using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Rendering;

namespace Salbridge
{
    /// <summary>A terrain has no renderer that a command buffer could draw.</summary>
    internal static class TerrainMesh
    {
        const int MostCells = 1024;

        public static Mesh Of(TerrainData data)
        {
            int cells = data.heightmapResolution - 1, step = Mathf.Max(1, cells / MostCells), side = cells / step + 1;
            float[,] heights = data.GetHeights(0, 0, cells + 1, cells + 1);
            bool[,] solid = data.GetHoles(0, 0, cells, cells);
            Vector3 size = data.size;
            var corners = new List<Vector3>();
            var triangles = new List<int>();
            for (int z = 0; z <= cells; z += step)
            {
                for (int x = 0; x <= cells; x += step)
                {
                    int at = corners.Count;
                    corners.Add(new Vector3(size.x * x / cells, size.y * heights[z, x], size.z * z / cells));
                    if (x < cells && z < cells && solid[z, x])
                        triangles.AddRange(new[] { at, at + side, at + side + 1, at, at + side + 1, at + 1 });
                }
            }
            var mesh = new Mesh { indexFormat = IndexFormat.UInt32 };
            mesh.SetVertices(corners);
            mesh.SetTriangles(triangles, 0);
            return mesh;
        }
    }
}
