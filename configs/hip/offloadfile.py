from offloadkit import Matrix, Project

project = Project(
    Matrix(["amdgcn:gfx90a/gfx1100"], axes={"code": {"whole": [], "relocatable": ["-fgpu-rdc"]}})
)
project.executable("reverse", sources=["reverse.hip"])
project.tests("reverse.hip")
