#version 330

in vec3 in_world;
in float depth_m;
flat in vec3 lit;
flat in float facing_x;
flat in ivec3 id;

layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 labels;  // instance's low and high byte, class
layout(location = 2) out float depth;

const int FACADE = 1, PAVING = 2, SKY = 3;
const vec3 HAZE = vec3(0.8, 0.86, 0.92);

// How much of this pixel lies within `reach` of a cell's middle. Fades to its average with distance.
float cells(vec2 at, vec2 blur, vec2 reach) {
    vec2 inside = clamp((reach - abs(fract(at) - 0.5)) / blur + 0.5, 0.0, 1.0);
    inside = mix(inside, 2.0 * reach, clamp(2.0 * blur - 0.5, 0.0, 1.0));
    return inside.x * inside.y;
}

void main() {
    vec2 at = id.y == PAVING ? in_world.xz / 0.6 : vec2(abs(facing_x) > 0.5 ? in_world.z : in_world.x, in_world.y - 0.3) / 3.0;
    vec2 blur = fwidth(at) + 1e-5;
    vec3 shade = lit;
    if (id.y == FACADE) {
        shade = mix(shade, vec3(0.88), cells(at, blur, vec2(0.22, 0.28)));
        float glass = cells(at, blur, vec2(0.19, 0.25)) - cells(at, blur, vec2(0.012, 0.25));
        shade = mix(shade, vec3(0.2, 0.28, 0.36), glass);
    } else if (id.y == PAVING) {
        shade *= 0.8 + 0.2 * cells(at, blur, vec2(0.485));
    }
    shade = mix(shade, HAZE, min(depth_m / 450.0, 1.0));
    depth = depth_m;
    if (id.y == SKY) {
        shade = mix(HAZE, vec3(0.35, 0.56, 0.88), sqrt(max(normalize(in_world).y, 0.0)));
        depth = 0.0;
    }
    colour = vec4(shade, 1.0);
    labels = vec4(id.z & 255, id.z >> 8, id.x, 0) / 255.0;
}
