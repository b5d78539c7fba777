add_library(fpsentry-fusion STATIC
  Assembler.cpp
  BackEnd.cpp
  Decisions.cpp
  Origins.cpp
  PlainBuild.cpp
  Plan.cpp
  Rewrite.cpp
  Terms.cpp)
target_link_libraries(fpsentry-fusion PUBLIC fpsentry-registers)
