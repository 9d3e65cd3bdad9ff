// Writes the labels or the depth of a Plate. Every jMonkeyEngine can read eight bits a channel back.
uniform vec3 m_Code;
uniform float m_WritesDepth;
varying float depth;

#ifdef HOLES
uniform sampler2D m_Holes;
uniform float m_Cutoff;
varying vec2 uv;
#endif

void main() {
    #ifdef HOLES
    if (texture2D(m_Holes, uv).a <= m_Cutoff) discard;
    #endif
    float steps = clamp(floor(depth * 4000.0 + 0.5), 1.0, 16777215.0);
    vec3 bytes = mod(floor(steps / vec3(65536.0, 256.0, 1.0)), 256.0);
    gl_FragColor = vec4((m_WritesDepth > 0.5 ? bytes : m_Code) / 255.0, 1.0);
}
