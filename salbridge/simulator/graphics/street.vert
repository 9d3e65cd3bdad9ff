#version 330

uniform mat4 to_camera;
uniform mat4 to_clip;
uniform mat4 to_shadow;
uniform vec3 sun;
uniform int lamps[32];  // for each of the first instance ids, a bit for each lamp that is lit

in vec3 position;
in vec3 normal;
in vec3 colour;
in vec3 texel;
in vec4 kind;  // label, instance, finish, swing

in vec4 place;  // of the thing that this is part of: x, y, z, yaw
in vec3 paint;
in vec3 state;  // instance, stride, scale

out vec3 on_tile;
out vec3 in_shadow;
out vec3 light;  // from the sky, from the sun, and the depth in metres
flat out vec3 tint;
flat out vec3 id;  // instance's low and high byte, class

const int PAINT = 1, GLOWING = 2, LAMP = 3;

void main() {
    float c = cos(place.w), s = sin(place.w);
    mat3 turn = mat3(c, 0, -s, 0, 1, 0, s, 0, c);
    vec3 world = turn * (position + vec3(0, 0, kind.w * state.y)) * state.z + place.xyz;
    vec3 facing = turn * normal;
    vec4 seen = to_camera * vec4(world, 1.0);
    int instance = int(kind.y + state.x), finish = int(kind.z);

    tint = finish == PAINT ? paint : colour;
    light = vec3(0.62 + 0.08 * facing.y + 0.05 * facing.x, 0.5 * sqrt(max(dot(facing, sun), 0.0)), -seen.z);
    if (finish >= GLOWING) {
        bool lit = finish == GLOWING || (lamps[instance & 31] >> (finish - LAMP) & 1) == 1;
        light.xy = vec2(1.0, 0.0);
        tint *= lit ? 1.0 : 0.13;
    }
    on_tile = texel;
    in_shadow = (to_shadow * vec4(world + 0.09 * facing, 1.0)).xyz * 0.5 + 0.5;
    id = vec3(instance & 255, instance >> 8, kind.x) / 255.0;
    gl_Position = to_clip * seen;
}
