using System.Collections.Generic;
using System.Linq;
using Salbridge.Core;
using UnityEngine;

namespace Salbridge
{
    /// <summary>Knows the class and instance of everything in the scene.</summary>
    internal sealed class Census
    {
        readonly InstanceIds ids = new InstanceIds();
        readonly Dictionary<Transform, Actor> actors = new Dictionary<Transform, Actor>();
        readonly Dictionary<Component, float> codes = new Dictionary<Component, float>();

        public readonly LabelRule[] Rules;

        public Census(LabelRule[] rules) => Rules = rules;

        public IEnumerable<Actor> Actors => actors.Values;

        public IEnumerable<Thing> Things => Actors.Where(a => a.Present && a.Label.IsThing()).Select(a => a.Thing);

        public static bool IsSolid(Renderer part) => part.enabled && part is MeshRenderer or SkinnedMeshRenderer;

        /// <summary>Finds what is in the scene now, so that a spawned car is labelled in its first frame.</summary>
        public Renderer[] Refresh()
        {
            foreach (Actor gone in Actors.Where(actor => actor.Root == null).ToList())
            {
                ids.Release(gone.Instance);
                actors.Remove(gone.Root);
            }
            Renderer[] all = Object.FindObjectsByType<Renderer>(FindObjectsSortMode.None);
            if (codes.Count > 2 * all.Length + 1000) codes.Clear();
            foreach (Renderer part in all)
                if (IsSolid(part)) CodeOf(part);
            return all;
        }

        public float CodeOf(Component part)
        {
            if (codes.TryGetValue(part, out float code)) return code;
            var (label, root) = LabelRule.Classify(Rules, part.transform);
            if (part is Terrain && label == Label.Unlabeled) label = Label.Terrain;
            Actor actor = null;
            if (label.HasInstances() && !actors.TryGetValue(root, out actor))
                actors[root] = actor = new Actor(root, label, ids.Take(PathOf(root)));
            return codes[part] = Plate.Code(label, actor?.Instance ?? 0);
        }

        static string PathOf(Transform each) =>
            each.parent == null ? each.name : $"{PathOf(each.parent)}/{each.name}{Namesakes(each)}";

        /// <summary>How many earlier siblings have the same name.</summary>
        static int Namesakes(Transform each) =>
            Enumerable.Range(0, each.GetSiblingIndex()).Count(i => each.parent.GetChild(i).name == each.name);
    }
}
