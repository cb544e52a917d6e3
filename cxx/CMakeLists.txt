add_subdirectory(triage)
add_subdirectory(image)
add_subdirectory(bindings)
