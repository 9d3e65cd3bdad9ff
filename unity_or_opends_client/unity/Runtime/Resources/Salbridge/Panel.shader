// An unlit picture over everything else, for both eyes. A pass without a LightMode is drawn by URP too.
Shader "Hidden/Salbridge/Panel"
{
    Properties
    {
        _MainTex ("Picture", 2D) = "white" {}
    }
    SubShader
    {
        Tags { "Queue" = "Transparent" "IgnoreProjector" = "True" }
        Pass
        {
            Blend SrcAlpha OneMinusSrcAlpha
            ZTest Always
            ZWrite Off
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #include "UnityCG.cginc"

            sampler2D _MainTex;

            struct Vertex
            {
                float4 position : POSITION;
                float2 uv : TEXCOORD0;
                UNITY_VERTEX_INPUT_INSTANCE_ID
            };

            struct Corner
            {
                float4 position : SV_POSITION;
                float2 uv : TEXCOORD0;
                UNITY_VERTEX_OUTPUT_STEREO
            };

            Corner vert(Vertex vertex)
            {
                Corner corner;
                UNITY_SETUP_INSTANCE_ID(vertex);
                UNITY_INITIALIZE_OUTPUT(Corner, corner);
                UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(corner);
                corner.position = UnityObjectToClipPos(vertex.position);
                corner.uv = vertex.uv;
                return corner;
            }

            float4 frag(Corner corner) : SV_Target
            {
                return tex2D(_MainTex, corner.uv);
            }
            ENDCG
        }
    }
}
