from offloadkit import Matrix, Project

# Machine code for two archs in one binary, and PTX that the GPU's driver compiles.
project = Project(Matrix(["nvptx:sm_80/sm_90"], drivers=["new"], codegen=["aot", "jit"]))
project.executable("saxpy", sources=["saxpy.cu"])
project.tests("saxpy.cu")
