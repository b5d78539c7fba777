add_library(fpsentry-registers STATIC
  Budgets.cpp
  ClangDriver.cpp
  Fit.cpp
  Parked.cpp
  Ptx.cpp
  Ptxas.cpp)
target_link_libraries(fpsentry-registers PUBLIC fpsentry-common)
set_source_files_properties(ClangDriver.cpp PROPERTIES
  COMPILE_DEFINITIONS FPSENTRY_CUDA_PATH="${FPSENTRY_CUDA_PATH}")
