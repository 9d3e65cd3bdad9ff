using UnityEngine;

namespace Salbridge.Samples
{
    /// <summary>Drag with the left button to look around, and hold the right one to walk.</summary>
    public sealed class Walking : MonoBehaviour
    {
        bool walking;

        void OnGUI()
        {
            Event input = Event.current;
            if (input.button == 1 && input.type is EventType.MouseDown or EventType.MouseUp)
                walking = input.type == EventType.MouseDown;
            if (input.type != EventType.MouseDrag) return;
            Vector3 angles = transform.eulerAngles;
            transform.rotation = Quaternion.Euler(angles.x + input.delta.y / 5, angles.y + input.delta.x / 5, 0);
        }

        void OnDisable() => walking = false;

        void Update()
        {
            Vector3 ahead = Quaternion.Euler(0, transform.eulerAngles.y, 0) * Vector3.forward;
            if (walking) transform.position += ahead * (1.4f * Time.deltaTime);
        }
    }
}
