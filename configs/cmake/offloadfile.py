"""A CMake project with a language of its own for SYCL, whose compiler it takes from SYCLCXX."""

from offloadkit import Matrix, Project

project = Project(
    Matrix(targets=["nvptx", "amdgcn", "spir64"], drivers=["old", "new"], axes={"group": [16]})
)
project.cmake(
    options=lambda cell: {"SQUARES_GROUP_SIZE": cell["group"]},
    env=lambda cell: {"SYCLCXX": cell.compiler},
)
