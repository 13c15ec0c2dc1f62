// CGAL's SDF segmentation with its defaults. Prints the seconds for each mesh, without reading it.
#include <CGAL/Exact_predicates_inexact_constructions_kernel.h>
#include <CGAL/Polygon_mesh_processing/IO/polygon_mesh_io.h>
#include <CGAL/Surface_mesh.h>
#include <CGAL/mesh_segmentation.h>

#include <chrono>
#include <iostream>

using Mesh = CGAL::Surface_mesh<CGAL::Exact_predicates_inexact_constructions_kernel::Point_3>;

int main(int count, char** paths) {
  for (int i = 1; i < count; ++i) {
    Mesh mesh;
    if (!CGAL::Polygon_mesh_processing::IO::read_polygon_mesh(paths[i], mesh) ||
        !CGAL::is_triangle_mesh(mesh) || !CGAL::is_closed(mesh)) {
      std::cerr << "CGAL needs closed triangle meshes, and " << paths[i] << " is none\n";
      return 1;
    }
    const auto start = std::chrono::steady_clock::now();
    auto diameters = mesh.add_property_map<Mesh::Face_index, double>("f:sdf").first;
    auto segments = mesh.add_property_map<Mesh::Face_index, std::size_t>("f:segment").first;
    CGAL::sdf_values(mesh, diameters);
    CGAL::segmentation_from_sdf_values(mesh, diameters, segments);
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::cout << seconds.count() << "\n";
  }
}
