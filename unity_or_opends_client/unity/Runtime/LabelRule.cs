using System;
using System.Text.RegularExpressions;
using Salbridge.Core;
using UnityEngine;

namespace Salbridge
{
    /// <summary>Gives a class to every object of a prefab, with a tag, or on some layers.</summary>
    [Serializable]
    public sealed class LabelRule
    {
        static readonly Regex CopyMarks = new Regex(@"(\s*\((Clone|\d+)\))+$");

        public Label label;
        [Tooltip("Objects that have this prefab's name, with or without (1) or (Clone).")]
        public GameObject prefab;
        public string tag = "";
        public LayerMask layers;

        /// <summary>
        /// The class of a renderer, and the whole object that it is part of. The nearest component, prefab or tag at or
        /// above it decides, and otherwise its layer.
        /// </summary>
        internal static (Label label, Transform root) Classify(LabelRule[] rules, Transform part)
        {
            for (Transform each = part; each != null; each = each.parent)
            {
                if (each.TryGetComponent(out Labelled marked)) return (marked.label, each);
                string name = CopyMarks.Replace(each.name, ""), tag = each.tag;
                foreach (LabelRule rule in rules)
                    if (rule.prefab != null && rule.prefab.name == name || rule.tag == tag) return (rule.label, each);
            }
            foreach (LabelRule rule in rules)
                if (rule.Holds(part)) return (rule.label, rule.WholeOf(part));
            return (Label.Unlabeled, part);
        }

        bool Holds(Transform part) => part != null && (layers.value & 1 << part.gameObject.layer) != 0;

        Transform WholeOf(Transform part)
        {
            while (Holds(part.parent) && !part.TryGetComponent(out Rigidbody _)
                && !part.TryGetComponent(out Animator _))
                part = part.parent;
            return part;
        }
    }
}
