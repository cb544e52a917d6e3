add_library(offloadkit_engine STATIC
  arch_list.cpp
  attempt.cpp build.cpp callable.cpp command.cpp embedding.cpp engine.cpp execution.cpp history.cpp
  host_codegen.cpp journal.cpp preamble.cpp probe.cpp receipts.cpp
  settings.cpp shortcuts.cpp stage_runner.cpp
)
target_link_libraries(offloadkit_engine PUBLIC offloadkit_cache)
