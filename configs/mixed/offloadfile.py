from offloadkit import Matrix, Project

# One function, written in each language. A cell builds the programs whose language has its target.
project = Project(Matrix(["nvptx", "amdgcn", "spir64"]))
checker = project.static_library("checker", sources=["main.cpp"])
project.executable("with-sycl", sources=["cubes.cpp"], links=[checker])
project.executable("with-cuda-or-hip", sources=["cubes.cu"], links=[checker], language="cuda,hip")
