// Declares just what the Unity layer calls, so that it can be compiled without Unity. Nothing here runs.
#pragma warning disable 0626, 0660, 0661, 0824
using System;
using System.Collections.Generic;
using Unity.Collections;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public class AddComponentMenu : Attribute { public extern AddComponentMenu(string name); }
    public class ContextMenu : Attribute { public extern ContextMenu(string name); }
    public class DefaultExecutionOrder : Attribute { public extern DefaultExecutionOrder(int order); }
    public class DisallowMultipleComponent : Attribute { }
    public class HeaderAttribute : Attribute { public extern HeaderAttribute(string text); }
    public class RangeAttribute : Attribute { public extern RangeAttribute(float min, float max); }
    public class RequireComponent : Attribute { public extern RequireComponent(Type type); }
    public class TooltipAttribute : Attribute { public extern TooltipAttribute(string text); }

    public enum CameraClearFlags { SolidColor }
    public enum ColorSpace { }
    public enum EventType { MouseDown, MouseUp, MouseDrag }
    public enum FindObjectsInactive { Include }
    public enum FindObjectsSortMode { None }
    public enum KeyCode { Space, JoystickButton0 }
    public enum PrimitiveType { Cube }
    public enum QueryTriggerInteraction { Ignore }
    public enum RenderTextureFormat { ARGB32, RGFloat }
    public enum RenderTextureReadWrite { Default, Linear }
    public enum StereoTargetEyeMask { None }
    public enum TextAlignment { Center }
    public enum TextAnchor { MiddleCenter }
    public enum TextureFormat { RGBA32 }
    public enum TextureWrapMode { Clamp }

    public struct Vector2 { public float x, y; public extern Vector2(float x, float y); }
    public struct Vector2Int { public int x, y; public extern Vector2Int(int x, int y); }
    public struct LayerMask { public int value; }
    public struct LOD { public float screenRelativeTransitionHeight; public Renderer[] renderers; }
    public struct Plane { }
    public struct RaycastHit { public float distance; public Transform transform; }

    public struct Vector3
    {
        public static Vector3 zero, one, up, down, forward;
        public float x, y, z, magnitude;
        public extern Vector3(float x, float y);
        public extern Vector3(float x, float y, float z);
        public static extern Vector3 operator +(Vector3 a, Vector3 b);
        public static extern Vector3 operator -(Vector3 a, Vector3 b);
        public static extern Vector3 operator *(Vector3 a, float b);
        public static extern Vector3 operator *(float a, Vector3 b);
        public static extern Vector3 operator /(Vector3 a, float b);
        public static extern Vector3 Scale(Vector3 a, Vector3 b);
        public static extern float Angle(Vector3 a, Vector3 b);
        public static extern float Distance(Vector3 a, Vector3 b);
    }

    public struct Quaternion
    {
        public float x, y, z, w;
        public extern Quaternion(float x, float y, float z, float w);
        public static extern Quaternion operator *(Quaternion a, Quaternion b);
        public static extern Vector3 operator *(Quaternion a, Vector3 b);
        public static extern float Angle(Quaternion a, Quaternion b);
        public static extern Quaternion Euler(float x, float y, float z);
        public static extern Quaternion Inverse(Quaternion a);
        public static extern Quaternion LookRotation(Vector3 forward);
        public static extern Quaternion RotateTowards(Quaternion from, Quaternion to, float degrees);
    }

    public struct Matrix4x4
    {
        public extern Matrix4x4 inverse { get; }
        public extern Vector3 MultiplyPoint3x4(Vector3 point);
        public static extern Matrix4x4 operator *(Matrix4x4 a, Matrix4x4 b);
        public static extern Matrix4x4 Translate(Vector3 by);
        public static extern Matrix4x4 TRS(Vector3 position, Quaternion rotation, Vector3 scale);
    }

    public struct Bounds
    {
        public Vector3 center, size, min;
        public extern Bounds(Vector3 center, Vector3 size);
        public extern void Encapsulate(Vector3 point);
    }

    public struct Color
    {
        public static Color black, blue, clear, grey, red;
        public static extern Color HSVToRGB(float h, float s, float v);
        public static extern Color operator /(Color a, float b);
    }

    public class Object
    {
        public string name;
        public static extern bool operator ==(Object a, Object b);
        public static extern bool operator !=(Object a, Object b);
        public static extern void Destroy(Object it);
        public static extern void DestroyImmediate(Object it);
        public static extern void DontDestroyOnLoad(Object it);
        public static extern T[] FindObjectsByType<T>(FindObjectsSortMode sort) where T : Object;
        public static extern T[] FindObjectsByType<T>(FindObjectsInactive also, FindObjectsSortMode sort)
            where T : Object;
        public static extern T Instantiate<T>(T original) where T : Object;
        public static extern T Instantiate<T>(T original, Transform parent) where T : Object;
    }

    public class GameObject : Object
    {
        public bool activeSelf, activeInHierarchy;
        public int layer;
        public SceneManagement.Scene scene;
        public Transform transform;
        public extern GameObject(string name);
        public static extern GameObject CreatePrimitive(PrimitiveType type);
        public extern T AddComponent<T>() where T : Component;
        public extern T GetComponent<T>();
        public extern void SetActive(bool active);
    }

    public class Component : Object
    {
        public GameObject gameObject;
        public string tag;
        public Transform transform;
        public extern T GetComponent<T>();
        public extern T[] GetComponentsInChildren<T>();
        public extern bool TryGetComponent<T>(out T found);
    }

    public class Transform : Component
    {
        public Transform parent, root;
        public Quaternion rotation, localRotation;
        public Vector3 position, localPosition, localScale, lossyScale, eulerAngles, forward, up;
        public extern Transform GetChild(int index);
        public extern int GetSiblingIndex();
        public extern bool IsChildOf(Transform parent);
        public extern void RotateAround(Vector3 point, Vector3 axis, float degrees);
        public extern void SetParent(Transform parent);
        public extern void SetPositionAndRotation(Vector3 position, Quaternion rotation);
        public extern Vector3 TransformPoint(Vector3 point);
    }

    public class Behaviour : Component { public bool enabled; }
    public class MonoBehaviour : Behaviour { }
    public class Animator : Behaviour { }
    public class Rigidbody : Component { }
    public class BoxCollider : Component { public Vector3 center, size; }
    public class CharacterController : Component { public extern bool SimpleMove(Vector3 velocity); }
    public class MeshFilter : Component { public Mesh sharedMesh; }
    public class MeshRenderer : Renderer { }
    public class SkinnedMeshRenderer : Renderer { }
    public class Font : Object { public Material material; }
    public class Shader : Object { public static extern int PropertyToID(string name); }
    public class Texture : Object { public int width, height; public TextureWrapMode wrapMode; }
    public class Event { public static Event current; public int button; public Vector2 delta; public EventType type; }

    public class Camera : Behaviour
    {
        public static Camera main;
        public float aspect, fieldOfView, nearClipPlane, farClipPlane;
        public Color backgroundColor;
        public CameraClearFlags clearFlags;
        public int cullingMask;
        public Matrix4x4 projectionMatrix, worldToCameraMatrix;
        public StereoTargetEyeMask stereoTargetEye;
        public RenderTexture targetTexture;
        public extern void Render();
    }

    public class Renderer : Component
    {
        public Bounds bounds, localBounds;
        public bool enabled, forceRenderingOff, isPartOfStaticBatch;
        public Matrix4x4 localToWorldMatrix;
        public Material material, sharedMaterial;
        public ShadowCastingMode shadowCastingMode;
        public int sortingOrder;
        public extern void GetSharedMaterials(List<Material> into);
    }

    public class LODGroup : Component
    {
        public bool enabled;
        public Vector3 localReferencePoint;
        public float size;
        public extern LOD[] GetLODs();
    }

    public class TextMesh : Component
    {
        public TextAlignment alignment;
        public TextAnchor anchor;
        public float characterSize;
        public Font font;
        public int fontSize;
        public bool richText;
        public string text;
    }

    public class Terrain : Behaviour
    {
        public static Terrain[] activeTerrains;
        public TerrainData terrainData;
        public extern Vector3 GetPosition();
    }

    public class TerrainData : Object
    {
        public int heightmapResolution;
        public Vector3 size;
        public extern float[,] GetHeights(int x, int y, int width, int height);
        public extern bool[,] GetHoles(int x, int y, int width, int height);
    }

    public class Material : Object
    {
        public Color color;
        public Texture mainTexture;
        public Vector2 mainTextureOffset, mainTextureScale;
        public int renderQueue;
        public extern Material(Material source);
        public extern Material(Shader shader);
        public extern bool HasFloat(string name);
        public extern float GetFloat(string name);
        public extern void SetFloat(string name, float value);
        public extern bool HasTexture(string name);
        public extern Texture GetTexture(string name);
        public extern Vector2 GetTextureOffset(string name);
        public extern Vector2 GetTextureScale(string name);
    }

    public class Mesh : Object
    {
        public IndexFormat indexFormat;
        public int[] triangles;
        public Vector2[] uv;
        public Vector3[] vertices;
        public extern void SetTriangles(List<int> triangles, int submesh);
        public extern void SetVertices(List<Vector3> vertices);
    }

    public class Texture2D : Texture
    {
        public extern Texture2D(int width, int height, TextureFormat format, bool mipChain);
        public extern void Apply();
        public extern void LoadRawTextureData(byte[] data);
        public extern bool Reinitialize(int width, int height);
    }

    public class RenderTexture : Texture
    {
        public extern RenderTexture(
            int width, int height, int depth, RenderTextureFormat format, RenderTextureReadWrite space);
        public extern bool Create();
    }

    public static class Debug
    {
        public static extern void Log(object message);
        public static extern void LogError(object message);
        public static extern void LogWarning(object message);
    }

    public static class GeometryUtility
    {
        public static extern Plane[] CalculateFrustumPlanes(Camera camera);
        public static extern bool TestPlanesAABB(Plane[] planes, Bounds bounds);
    }

    public static class Mathf
    {
        public static float Deg2Rad, Rad2Deg, Infinity;
        public static extern float Abs(float a);
        public static extern int Clamp(int value, int min, int max);
        public static extern float Max(float a, float b);
        public static extern int Max(int a, int b);
        public static extern float Tan(float a);
    }

    public static class Physics
    {
        public static extern RaycastHit[] RaycastAll(
            Vector3 from, Vector3 to, float far, int layers, QueryTriggerInteraction triggers);
        public static extern void SyncTransforms();
    }

    public static class QualitySettings
    {
        public static ColorSpace activeColorSpace;
        public static float lodBias;
        public static int maximumLODLevel;
    }

    public static class Random
    {
        public static extern void InitState(int seed);
        public static extern float Range(float min, float max);
    }

    public static class Resources
    {
        public static extern T GetBuiltinResource<T>(string path) where T : Object;
        public static extern T Load<T>(string path) where T : Object;
    }

    public static class GL
    {
        public static extern Matrix4x4 GetGPUProjectionMatrix(Matrix4x4 matrix, bool intoTexture);
    }
    public static class Graphics { public static extern void ExecuteCommandBuffer(CommandBuffer commands); }
    public static class Input { public static extern bool GetKey(KeyCode key); }
    public static class SystemInfo
    {
        public static GraphicsDeviceType graphicsDeviceType;
        public static bool supportsAsyncGPUReadback;
    }
    public static class Time { public static float deltaTime; }
}

namespace UnityEngine.SceneManagement { public struct Scene { public string name; } }

namespace UnityEngine.Rendering
{
    public enum CullMode { Back }
    public enum GraphicsDeviceType { }
    public enum IndexFormat { UInt32 }
    public enum RenderQueue { AlphaTest, Transparent }
    public enum ShadowCastingMode { ShadowsOnly }
    public struct AsyncGPUReadbackRequest { public bool hasError; }
    public struct RenderTargetIdentifier
    {
        public static extern implicit operator RenderTargetIdentifier(Texture texture);
    }
    public class RenderPipelineAsset : Object { }
    public static class GraphicsSettings { public static RenderPipelineAsset currentRenderPipeline; }

    public static class AsyncGPUReadback
    {
        public static extern AsyncGPUReadbackRequest RequestIntoNativeArray<T>(
            ref NativeArray<T> into, Texture source, int mip, Action<AsyncGPUReadbackRequest> done) where T : struct;
        public static extern void WaitAllRequests();
    }

    public class CommandBuffer
    {
        public string name;
        public extern void Clear();
        public extern void ClearRenderTarget(bool depth, bool colour, Color background);
        public extern void DrawMesh(Mesh mesh, Matrix4x4 matrix, Material material, int submesh, int pass);
        public extern void DrawRenderer(Renderer renderer, Material material, int submesh, int pass);
        public extern void Release();
        public extern void SetGlobalFloat(int name, float value);
        public extern void SetGlobalMatrix(string name, Matrix4x4 value);
        public extern void SetRenderTarget(RenderTargetIdentifier target);
    }

    public class RenderPipeline
    {
        public class StandardRequest { public RenderTexture destination; }
        public static extern void SubmitRenderRequest<T>(Camera camera, T request);
        public static extern bool SupportsRenderRequest<T>(Camera camera, T request);
    }
}

namespace UnityEngine.XR
{
    public enum InputDeviceCharacteristics { Controller, EyeTracking }
    public enum XRNode { CenterEye }
    public struct InputFeatureUsage<T> { public extern InputFeatureUsage(string name); }

    public struct InputDevice
    {
        public extern bool TryGetFeatureValue(InputFeatureUsage<bool> usage, out bool value);
        public extern bool TryGetFeatureValue(InputFeatureUsage<Quaternion> usage, out Quaternion value);
        public extern bool TryGetFeatureValue(InputFeatureUsage<Vector3> usage, out Vector3 value);
    }

    public static class CommonUsages
    {
        public static InputFeatureUsage<bool> isTracked, triggerButton;
        public static InputFeatureUsage<Quaternion> centerEyeRotation;
        public static InputFeatureUsage<Vector3> centerEyePosition;
    }

    public static class InputDevices
    {
        public static extern InputDevice GetDeviceAtXRNode(XRNode node);
        public static extern void GetDevicesWithCharacteristics(
            InputDeviceCharacteristics wanted, List<InputDevice> into);
    }
}

namespace Unity.Collections
{
    public enum Allocator { Persistent }

    public struct NativeArray<T> where T : struct
    {
        public extern NativeArray(int length, Allocator allocator);
        public extern void Dispose();
    }
}

namespace Unity.Collections.LowLevel.Unsafe
{
    public static class NativeArrayUnsafeUtility
    {
        public static extern unsafe void* GetUnsafePtr<T>(this NativeArray<T> array) where T : struct;
    }
}

namespace AOT
{
    public class MonoPInvokeCallbackAttribute : Attribute { public extern MonoPInvokeCallbackAttribute(Type type); }
}

namespace ViveSR.anipal.Eye
{
    public struct EyeData_v2 { public int timestamp; public VerboseData verbose_data; }
    public struct VerboseData { public SingleEyeData left, right; }
    public class SRanipal_Eye_Framework
    {
        public enum FrameworkStatus { WORKING }
        public static FrameworkStatus Status;
    }

    public struct SingleEyeData
    {
        public ulong eye_data_validata_bit_mask;
        public UnityEngine.Vector3 gaze_origin_mm, gaze_direction_normalized;
        public float pupil_diameter_mm, eye_openness;
    }

    public static class SRanipal_Eye_v2
    {
        public delegate void CallbackBasic(ref EyeData_v2 data);
        public static extern int WrapperRegisterEyeDataCallback(IntPtr callback);
        public static extern int WrapperUnRegisterEyeDataCallback(IntPtr callback);
    }
}
