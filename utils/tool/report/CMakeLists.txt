add_library(fpsentry-report STATIC
  Baseline.cpp
  Excerpts.cpp
  Excuses.cpp
  Html.cpp
  Input.cpp
  Json.cpp
  LineHashes.cpp
  LogReader.cpp
  Merge.cpp
  Origins.cpp
  Paths.cpp
  Sarif.cpp
  Suppressions.cpp
  Terminal.cpp
  Text.cpp
  Value.cpp
  Wording.cpp)
target_link_libraries(fpsentry-report PUBLIC fpsentry-common fpsentry-match)
target_compile_definitions(fpsentry-report PRIVATE
  FPSENTRY_VERSION="${PROJECT_VERSION}")

# The page's style and script, as string literals.
target_include_directories(fpsentry-report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
foreach(asset Page.css Page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
  file(READ ${asset} text)
  file(CONFIGURE OUTPUT ${asset}.inc CONTENT "R\"asset(@text@)asset\"" @ONLY)
endforeach()
