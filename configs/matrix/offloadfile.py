"""Programs and a shared library for three vendors, in two modes, under both drivers."""

from offloadkit import Matrix, Project

project = Project(
    Matrix(
        targets=["nvptx:sm_90", "amdgcn:gfx90a", "spir64_gen:pvc"],
        modes=["debug", "release"],
        drivers=["old", "new"],
    ),
    defines=lambda cell: {"GROUP_SIZE": 64 if cell.matches(target="amdgcn") else 32},
)
squares = project.shared_library("squares", sources=["squares.cpp"])
project.executable("app", sources=["main.cpp"], links=[squares])
# With the library's flags, this program shares the library's compile stages.
project.executable("standalone", sources=["main.cpp", "squares.cpp"], flags=["-fPIC"])
project.xfail(
    target="spir64_gen",
    mode="debug",
    driver="new",
    kind="bad-option",
    reason="the driver passes -cl-opt-disable to ocloc unquoted",
)
