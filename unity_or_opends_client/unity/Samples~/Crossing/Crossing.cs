using Salbridge.Core;
using UnityEngine;

namespace Salbridge.Samples
{
    /// <summary>
    /// Builds a small street, with all that you would otherwise set up in the Inspector. Add it to a new scene.
    /// </summary>
    public sealed class Crossing : MonoBehaviour
    {
        [Tooltip("With a pseudonym here, a trial starts on Play. Without, the console's study starts them.")]
        public string participant = "";
        public bool overlay;

        void Start()
        {
            Box("Pavement", Label.Sidewalk, transform, new Vector3(0, -0.51f, 0), new Vector3(200, 1, 24), Color.grey);
            GameObject road =
                Box("Road", Label.Road, transform, new Vector3(0, -0.5f, 0), new Vector3(200, 1, 7), Color.grey / 2);
            for (int i = 0; i < 24; i++)
            {
                var place = new Vector3(i / 2 * 11 - 60, 5, i % 2 * 28 - 14);
                Box("House", Label.Building, transform, place, new Vector3(9, 10 + i % 3 * 2, 6),
                    Color.HSVToRGB(i / 90f, 0.4f, 0.9f));
            }

            var crossing = new GameObject("crossing");
            crossing.SetActive(false);
            Scenario scenario = crossing.AddComponent<Scenario>();
            scenario.start = Mark("Start", crossing.transform, new Vector3(0, 0, -6));
            scenario.goal = Mark("Goal", crossing.transform, new Vector3(2, 0, 6));
            scenario.roads = new[] { road.GetComponent<BoxCollider>() };
            GameObject car = Box("Car", Label.Car, crossing.transform, new Vector3(-60, 0.75f, -1.75f),
                new Vector3(1.8f, 1.5f, 4.4f), Color.red);
            car.transform.rotation = Quaternion.Euler(0, 90, 0);
            car.AddComponent<Driving>();
            GameObject walker = Box("Walker", Label.Person, crossing.transform, new Vector3(5, 0.85f, -5),
                new Vector3(0.5f, 1.7f, 0.3f), Color.blue);
            walker.AddComponent<SimulatedPedestrian>().eyes = Mark("Eyes", walker.transform, new Vector3(5, 1.6f, -5));

            Camera head = Camera.main;
            head.transform.position = new Vector3(0, 1.65f, -6);
            var holder = new GameObject("salbridge");
            holder.SetActive(false);  // so that the bridge starts only once it is set up
            Bridge bridge = holder.AddComponent<Bridge>();
            (bridge.head, bridge.participant, bridge.overlay) = (head, participant, overlay);
            bridge.gaze = Bridge.GazeSource.NoneOnDesktop;
            bridge.locomotion = new Behaviour[] { head.gameObject.AddComponent<Walking>() };
            holder.SetActive(true);
        }

        static Transform Mark(string name, Transform parent, Vector3 place)
        {
            Transform mark = new GameObject(name).transform;
            mark.position = place;
            mark.SetParent(parent);
            return mark;
        }

        static GameObject Box(string name, Label label, Transform parent, Vector3 place, Vector3 size, Color colour)
        {
            GameObject box = GameObject.CreatePrimitive(PrimitiveType.Cube);
            (box.name, box.transform.position, box.transform.localScale) = (name, place, size);
            box.transform.SetParent(parent);
            box.GetComponent<Renderer>().material.color = colour;
            box.AddComponent<Labelled>().label = label;
            return box;
        }
    }
}
