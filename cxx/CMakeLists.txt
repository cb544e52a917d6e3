add_subdirectory(triage)
add_subdirectory(bindings)
