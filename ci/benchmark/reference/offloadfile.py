"""The benchmark's reference work: six files in twelve cells."""

from offloadkit import Matrix, Project

project = Project(Matrix(modes=["debug", "release"], drivers=["old", "new"]))
project.executable("pipeline", sources=["*.cpp"])
project.xfail(
    target="spir64_gen",
    mode="debug",
    driver="new",
    kind="bad-option",
    reason="the driver passes -cl-opt-disable to ocloc unquoted",
)
