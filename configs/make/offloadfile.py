"""A Make project that builds inside its source tree, with a compiler variable of its own."""

from offloadkit import Matrix, Project

project = Project(Matrix(targets=["nvptx", "amdgcn", "spir64"], modes=["debug", "release"]))
project.make(
    variables=lambda cell: {
        "SYCL_CXX": cell.cxx,
        "SYCL_TARGETS": "",
        "OPTIMISE": cell.flags,
    },
    goals=["sycl"],
)
