"""A shared library whose kernel calls device functions in other files and in a static library."""

from offloadkit import Matrix, Project

project = Project(
    Matrix(targets=["nvptx:sm_90", "amdgcn:gfx90a", "spir64_gen:pvc"], drivers=["old", "new"]),
    flags=["-Wall"],
)
curves = project.static_library("curves", sources=["curves/*.cpp"], includes=["include"])
tone = project.shared_library("tone", sources=["tone/*.cpp"], defines={"GAIN": 2}, links=[curves])
project.executable("app", sources=["main.cpp"], links=[tone])
