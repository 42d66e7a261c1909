"""Turns a house plan into pixels: meshes, textures, baked light and ray-cast skyboxes."""
