add_subdirectory(match)

add_library(fpsentry-common STATIC
  common/Options.cpp
  common/Precision.cpp
  common/Types.cpp)
target_link_libraries(fpsentry-common PUBLIC fpsentry-match)

add_subdirectory(fusion)
add_subdirectory(check)
add_subdirectory(cpu)
add_subdirectory(registers)

# Every pass is in this one module, so that a process that loads both plugins
# registers each option once. LLVM's symbols come from that process.
add_library(fpsentry-passes SHARED Pipeline.cpp)
target_compile_definitions(fpsentry-passes PRIVATE
  FPSENTRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(fpsentry-passes PRIVATE fpsentry-check fpsentry-cpu-pass)
