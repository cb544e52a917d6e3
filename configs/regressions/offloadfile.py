"""A regression test for each of five kinds of compiler bug. Run them with `offloadkit test`."""

from offloadkit import Matrix, Project

project = Project(
    Matrix(
        targets=["nvptx:sm_90", "amdgcn:gfx900", "spir64_gen:pvc", "spir64"],
        modes=["debug", "release"],
        drivers=["old", "new"],
    )
)
project.tests("tests")
project.xfail(
    target="spir64_gen",
    mode="debug",
    driver="new",
    kind="bad-option",
    reason="the driver passes -cl-opt-disable to ocloc unquoted",
)
