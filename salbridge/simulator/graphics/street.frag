#version 330

uniform sampler2DArray tiles;
uniform sampler2DShadow still_shadows;
uniform sampler2DShadow moving_shadows;

in vec3 on_tile;
in vec3 in_shadow;
in vec3 light;
flat in vec3 tint;
flat in vec3 id;

layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 labels;
layout(location = 2) out float depth;

const vec3 HAZE = vec3(0.8, 0.86, 0.92), SKYLIGHT = vec3(0.96, 0.99, 1.06), SUNLIGHT = vec3(1.06, 1.0, 0.86);

void main() {
    vec4 tile = texture(tiles, on_tile, -0.6);
    float sunny = light.y * texture(still_shadows, in_shadow) * texture(moving_shadows, in_shadow);
    vec3 lit = tile.rgb * mix(tint, vec3(1.0), tile.a) * (light.x * SKYLIGHT + sunny * SUNLIGHT);
    colour = vec4(mix(lit, HAZE, min(light.z / 600.0, 1.0)), 1.0);
    labels = vec4(id, 0.0);
    depth = light.z;
}
