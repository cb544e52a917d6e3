"""One program for an NVIDIA, an AMD and an Intel GPU."""

from offloadkit import Matrix, Project

project = Project(Matrix(targets=["nvptx:sm_90", "amdgcn:gfx90a", "spir64_gen:pvc"]))
project.executable("saxpy", sources=["saxpy.cpp"])
