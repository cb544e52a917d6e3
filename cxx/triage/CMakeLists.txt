add_library(offloadkit_triage STATIC
  collector.cpp
  diagnosis.cpp
  failure.cpp
  lines.cpp
  names.cpp
  patterns.cpp
  reader.cpp
  shape.cpp
  signature.cpp
)
target_link_libraries(offloadkit_triage PUBLIC offloadkit_plan LLVMDemangle)
