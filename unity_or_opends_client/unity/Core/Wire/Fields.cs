using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;

namespace Salbridge.Core
{
    /// <summary>A map from the bridge. A field that is absent reads as null, and one of another type throws.</summary>
    public sealed class Fields : Dictionary<string, object>
    {
        T As<T>(string name) => this.GetValueOrDefault(name) switch
        {
            null => default,
            T value => value,
            _ => throw Bad(name),
        };

        static InvalidDataException Bad(string name) => new InvalidDataException($"`{name}` is missing or wrong");

        static float ToFloat(object value, string name) =>
            value is long or double ? Convert.ToSingle(value) : throw Bad(name);

        public string Text(string name) => As<string>(name);
        public bool? Flag(string name) => As<bool?>(name);
        public long? Integer(string name) => As<long?>(name);
        public float? Number(string name) => As<object>(name) is object value ? ToFloat(value, name) : (float?)null;
        public Fields Map(string name) => As<Fields>(name);
        public object[] List(string name) => As<object[]>(name) ?? Array.Empty<object>();
        public IEnumerable<Fields> Maps(string name) => List(name).Select(item => item as Fields ?? throw Bad(name));

        internal string NeededText(string name) => Text(name) ?? throw Bad(name);
        internal long NeededInteger(string name) => Integer(name) ?? throw Bad(name);
        internal float[] Numbers(string name, int count) => Row(List(name), name, count);
        internal IEnumerable<float[]> Rows(string name, int count) => List(name).Select(row => Row(row, name, count));

        static float[] Row(object row, string name, int count) => row is object[] items && items.Length == count
            ? Array.ConvertAll(items, item => ToFloat(item, name))
            : throw Bad(name);

        internal Vector3? OptionalVector(string name) => As<object>(name) == null ? (Vector3?)null : Vector(name);

        internal Vector3 Vector(string name)
        {
            float[] v = Numbers(name, 3);
            return new Vector3(v[0], v[1], v[2]);
        }

        internal Quaternion Rotation(string name)
        {
            float[] q = Numbers(name, 4);
            return new Quaternion(q[0], q[1], q[2], q[3]);
        }
    }
}
