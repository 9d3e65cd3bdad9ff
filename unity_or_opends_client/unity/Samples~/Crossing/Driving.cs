using UnityEngine;

namespace Salbridge.Samples
{
    /// <summary>Drives along the street again and again, at a speed that the trial's seed decides.</summary>
    public sealed class Driving : MonoBehaviour
    {
        float speed;

        void Start() => speed = Random.Range(8f, 14f);

        void Update() =>
            transform.position += transform.forward * (transform.position.x > 60 ? -120 : speed * Time.deltaTime);
    }
}
