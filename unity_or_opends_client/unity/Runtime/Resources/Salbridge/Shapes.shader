// Red is the code of class and instance, and green is metres of depth. It is computed from the view, not read from the
// depth buffer, which Direct3D reverses.
Shader "Hidden/Salbridge/Shapes"
{
    Properties
    {
        _MainTex ("Holes", 2D) = "white" {}
        _Cutoff ("Cutoff", Float) = 0
        _Cull ("Cull", Float) = 2
    }
    SubShader
    {
        Pass
        {
            Cull [_Cull]
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #include "UnityCG.cginc"

            sampler2D _MainTex;
            float4 _MainTex_ST;
            float _Cutoff;
            float _SalbridgeCode;
            float4x4 _SalbridgeView;
            float4x4 _SalbridgeProjection;

            struct Corner
            {
                float4 position : SV_POSITION;
                float3 uvAndDepth : TEXCOORD0;
            };

            Corner vert(float4 vertex : POSITION, float2 uv : TEXCOORD0)
            {
                Corner corner;
                float4 inView = mul(_SalbridgeView, mul(unity_ObjectToWorld, float4(vertex.xyz, 1)));
                corner.position = mul(_SalbridgeProjection, inView);
                corner.uvAndDepth = float3(TRANSFORM_TEX(uv, _MainTex), -inView.z);
                return corner;
            }

            float4 frag(Corner corner) : SV_Target
            {
                clip(tex2D(_MainTex, corner.uvAndDepth.xy).a - _Cutoff);
                return float4(_SalbridgeCode, corner.uvAndDepth.z, 0, 0);
            }
            ENDCG
        }
    }
}
