#version 330

uniform sampler2D picture;

in vec2 on_picture;

out vec4 colour;

void main() {
    colour = texture(picture, on_picture, -0.5);
}
