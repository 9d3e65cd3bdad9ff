using System.Collections.Generic;
using System.Linq;
using Salbridge.Core;
using UnityEngine;

namespace Salbridge
{
    /// <summary>The scene's scenarios. A scene without any is one itself, under its own name.</summary>
    internal sealed class Scenery : IScenery
    {
        readonly Scenario[] templates =
            Object.FindObjectsByType<Scenario>(FindObjectsInactive.Include, FindObjectsSortMode.None);
        readonly Transform rig, head;
        Scenario open;

        public IEnumerable<string> Scenarios { get; }

        public Scenery(Transform rig, Transform head, string sceneName)
        {
            (this.rig, this.head) = (rig, head);
            Scenarios = templates.Select(each => each.name).DefaultIfEmpty(sceneName).OrderBy(name => name).ToArray();
            foreach (Scenario template in templates) template.gameObject.SetActive(false);
        }

        public Site Open(string scenario, long seed)
        {
            Random.InitState(unchecked((int)seed));
            Scenario template = templates.FirstOrDefault(each => each.name == scenario);
            if (template == null) return new Site();
            open = Object.Instantiate(template, template.transform.parent);
            open.gameObject.SetActive(true);
            return open.Site();
        }

        public void PlaceParticipant()
        {
            if (open == null || open.start == null) return;
            rig.RotateAround(head.position, Vector3.up, open.start.eulerAngles.y - head.eulerAngles.y);
            Vector3 shift = open.start.position - head.position;
            shift.y = rig == head ? 0 : open.start.position.y - rig.position.y;
            rig.position += shift;
            Physics.SyncTransforms();  // or a CharacterController would carry them back
        }

        /// <summary>At once, so that the next copy gets the same instance ids.</summary>
        public void Close()
        {
            if (open != null) Object.DestroyImmediate(open.gameObject);
        }
    }
}
