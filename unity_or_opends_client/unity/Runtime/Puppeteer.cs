using System;
using System.Collections.Generic;
using System.Linq;
using Salbridge.Core;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Salbridge
{
    /// <summary>Poses the scene from a replay, and afterwards puts everything back.</summary>
    internal sealed class Puppeteer
    {
        readonly Census census;
        readonly Transform rig, head;
        readonly Dictionary<int, Actor> cast = new Dictionary<int, Actor>();
        readonly Stack<Action> undo = new Stack<Action>();
        string trial;

        public Puppeteer(Census census, Transform rig, Transform head) =>
            (this.census, this.rig, this.head) = (census, rig, head);

        /// <param name="posing">Null outside a replay.</param>
        public void Show(Posing posing)
        {
            if (posing?.Trial != trial) Recast(posing?.Trial);
            if (posing == null) return;
            rig.rotation = posing.Head.Rotation.ToUnity() * Quaternion.Inverse(head.rotation) * rig.rotation;
            rig.position += posing.Head.Position.ToUnity() - head.position;
            var shown = new HashSet<Transform>();
            foreach (Thing thing in posing.Things)
            {
                if (!cast.TryGetValue(thing.Instance, out Actor actor)) cast[thing.Instance] = actor = StandIn(thing);
                if (actor == null || actor.Root == null) continue;
                actor.Show(thing);
                shown.Add(actor.Root);
            }
            foreach (Actor actor in census.Actors.Where(actor => actor.Root != null && actor.Label.Moves()).ToList())
            {
                if (head.IsChildOf(actor.Root) || actor.Root.gameObject.activeSelf == shown.Contains(actor.Root))
                    continue;
                Remember(actor.Root);
                actor.Root.gameObject.SetActive(shown.Contains(actor.Root));
            }
        }

        void Recast(string next)
        {
            while (undo.Count > 0) undo.Pop()();
            cast.Clear();
            if ((trial = next) == null) return;
            Remember(rig);
            census.Refresh();
            foreach (Actor actor in census.Actors.Where(actor => !head.IsChildOf(actor.Root)))
                Remember((cast[actor.Instance] = actor).Root);
        }

        void Remember(Transform moved)
        {
            var (placement, active) = (moved.ToCore(), moved.gameObject.activeSelf);
            undo.Push(() =>
            {
                if (moved == null) return;
                moved.Put(placement);
                moved.gameObject.SetActive(active);
            });
        }

        /// <summary>A thing that the scene lacks, such as a spawned car, is played by its class's prefab.</summary>
        Actor StandIn(Thing thing)
        {
            LabelRule rule = Array.Find(census.Rules, each => each.label == thing.Label && each.prefab != null);
            if (rule == null) return null;
            GameObject copy = Object.Instantiate(rule.prefab);
            undo.Push(() => Object.Destroy(copy));
            census.Refresh();
            return census.Actors.FirstOrDefault(actor => actor.Root == copy.transform);
        }
    }
}
