// Floating-point geometry: reorders, simplifies, clusters and rasterises a terrain. Prints one checksum.
// With an argument it runs on other data, for training.
#include <cmath>
#include <cstdio>
#include <vector>

#include "meshoptimizer.h"

int main(int argc, char **) {
  const unsigned side = argc > 1 ? 190 : 320, vertices = side * side, stride = 3 * sizeof(float);
  std::vector<float> points;
  std::vector<unsigned> mesh;
  for (unsigned at = 0; at < vertices; at++) {
    float x = at % side * (argc > 1 ? 2.5f : 1), y = at / side;
    points.insert(points.end(), {x, y, 20 * std::sin(x / 23) * std::cos(y / 17) + std::sin(x * y / 90)});
    if (x + 1 < side && y + 1 < side)
      mesh.insert(mesh.end(), {at, at + 1, at + side, at + 1, at + side + 1, at + side});
  }
  const size_t size = mesh.size();
  meshopt_optimizeVertexCache(mesh.data(), mesh.data(), size, vertices);
  meshopt_optimizeOverdraw(mesh.data(), mesh.data(), size, points.data(), vertices, stride, 1.05f);
  size_t sum = meshopt_analyzeOverdraw(mesh.data(), size, points.data(), vertices, stride).pixels_shaded;

  std::vector<unsigned> indices(size);
  sum += meshopt_simplify(indices.data(), mesh.data(), size, points.data(), vertices, stride, size / 10, 0.05f, 0, nullptr);

  std::vector<meshopt_Meshlet> meshlets(meshopt_buildMeshletsBound(size, 64, 124));
  std::vector<unsigned char> triangles(size);
  sum += meshopt_buildMeshlets(meshlets.data(), indices.data(), triangles.data(), mesh.data(), size, points.data(),
                               vertices, stride, 64, 124, 0.5f);
  std::printf("%zu\n", sum);
}
