# One libFuzzer program for each file here, over the library of the same name. See ci/fuzz.
foreach(name engine image triage)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE offloadkit_${name})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
