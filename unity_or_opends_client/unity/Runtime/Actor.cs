using Salbridge.Core;
using UnityEngine;

namespace Salbridge
{
    /// <summary>An object with an instance id.</summary>
    internal sealed class Actor
    {
        public readonly Transform Root;
        public readonly Label Label;
        public readonly int Instance;
        readonly Labelled marked;
        Bounds box;

        public Actor(Transform root, Label label, int instance)
        {
            (Root, Label, Instance, marked) = (root, label, instance, root.GetComponent<Labelled>());
            Matrix4x4 toOwn = Matrix4x4.TRS(root.position, root.rotation, Vector3.one).inverse;
            Bounds? all = null;
            foreach (Renderer part in root.GetComponentsInChildren<Renderer>())
            {
                if (!Census.IsSolid(part)) continue;
                bool rigid = part is MeshRenderer && !part.isPartOfStaticBatch;
                Bounds bounds = rigid ? part.localBounds : part.bounds;
                Matrix4x4 matrix = rigid ? toOwn * part.localToWorldMatrix : toOwn;
                for (int i = 0; i < 8; i++)
                {
                    Vector3 side = new Vector3(i & 1, i >> 1 & 1, i >> 2);
                    Vector3 corner = matrix.MultiplyPoint3x4(bounds.min + Vector3.Scale(bounds.size, side));
                    box = all ?? new Bounds(corner, Vector3.zero);
                    box.Encapsulate(corner);
                    all = box;
                }
            }
        }

        public bool Present => Root != null && Root.gameObject.activeInHierarchy;

        public Thing Thing => new Thing
        {
            Instance = Instance,
            Label = Label,
            Placement = Root.ToCore().Moved(box.center.x, box.center.y, box.center.z),
            Size = box.size.ToCore(),
            State = marked != null ? marked.state : null,
        };

        public void Show(in Thing thing)
        {
            Root.Put(thing.Placement.Moved(-box.center.x, -box.center.y, -box.center.z));
            if (marked != null) marked.state = thing.State;
        }
    }
}
