add_subdirectory(bindings)
