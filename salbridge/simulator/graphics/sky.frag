#version 330

in vec3 direction;

layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 labels;
layout(location = 2) out float depth;

const float SKY = 23.0;

void main() {
    colour = vec4(mix(vec3(0.8, 0.86, 0.92), vec3(0.35, 0.56, 0.88), sqrt(max(normalize(direction).y, 0.0))), 1.0);
    labels = vec4(0.0, 0.0, SKY / 255.0, 0.0);
    depth = 0.0;
}
