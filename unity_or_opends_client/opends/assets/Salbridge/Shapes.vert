#import "Common/ShaderLib/Skinning.glsllib"

uniform mat4 g_WorldViewProjectionMatrix;
uniform mat4 g_WorldViewMatrix;
attribute vec3 inPosition;
varying float depth;

#ifdef HOLES
attribute vec2 inTexCoord;
varying vec2 uv;
#endif

void main() {
    vec4 position = vec4(inPosition, 1.0);
    #ifdef NUM_BONES
    Skinning_Compute(position);
    #endif
    #ifdef HOLES
    uv = inTexCoord;
    #endif
    depth = -(g_WorldViewMatrix * position).z;
    gl_Position = g_WorldViewProjectionMatrix * position;
}
