using Salbridge.Core;
using UnityEngine;

namespace Salbridge
{
    /// <summary>Gives this object and its children a class, whatever the bridge's rules say.</summary>
    [AddComponentMenu("salbridge/Labelled"), DisallowMultipleComponent]
    public sealed class Labelled : MonoBehaviour
    {
        public Label label;
        [Tooltip("For a traffic light, set by your script: red, red_amber, amber or green.")]
        public string state = "";
    }
}
