using System;
using Salbridge.Core;
using UnityEngine;

namespace Salbridge
{
    /// <summary>
    /// A scenario that has this object's name. Keep the object inactive, with its traffic as children: each trial gets
    /// a fresh copy, after UnityEngine.Random is seeded.
    /// </summary>
    [AddComponentMenu("salbridge/Scenario"), DisallowMultipleComponent]
    public sealed class Scenario : MonoBehaviour
    {
        [Tooltip("On the ground where the participant starts, facing their way.")]
        public Transform start;
        [Tooltip("A trial is completed within a metre of it.")]
        public Transform goal;
        [Tooltip("Triggers that cover the carriageways, for the console's map and the measures of the crossing.")]
        public BoxCollider[] roads = Array.Empty<BoxCollider>();

        internal Site Site()
        {
            var site = new Site { Goal = goal != null ? goal.position.ToCore() : (System.Numerics.Vector3?)null };
            Vector3[] corners =
                { new Vector3(-1, 0, -1), new Vector3(1, 0, -1), new Vector3(1, 0, 1), new Vector3(-1, 0, 1) };
            foreach (BoxCollider road in Array.FindAll(roads, road => road != null))
            {
                Vector3 InWorld(Vector3 corner) =>
                    road.transform.TransformPoint(road.center + Vector3.Scale(road.size / 2, corner));
                site.Areas.Add((Label.Road, Array.ConvertAll(corners, corner => InWorld(corner).ToCore())));
            }
            return site;
        }
    }
}
