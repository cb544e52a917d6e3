add_executable(offloadkit-launch main.cpp)
target_link_libraries(offloadkit-launch PRIVATE offloadkit_engine)
install(TARGETS offloadkit-launch DESTINATION ${SKBUILD_SCRIPTS_DIR})
