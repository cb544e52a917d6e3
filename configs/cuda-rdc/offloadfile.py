from offloadkit import Matrix, Project

# With relocatable device code, a kernel calls a function in a static library.
project = Project(Matrix(["nvptx:sm_80/sm_90"], drivers=["new"]), flags=["-fgpu-rdc"])
collatz = project.static_library("collatz", sources=["collatz.cu"])
project.executable("steps", sources=["steps.cu"], links=[collatz])
project.tests("steps.cu")
