add_subdirectory(report)

add_executable(fpsentry
  CcCommand.cpp
  Cicc.cpp
  Commands.cpp
  Compile.cpp
  CompilerArguments.cpp
  ConfigCommand.cpp
  Dialects.cpp
  Gpus.cpp
  Installation.cpp
  ListCommand.cpp
  Listing.cpp
  Main.cpp
  Make.cpp
  Nvcc.cpp
  NvccCoverage.cpp
  NvccSteps.cpp
  Process.cpp
  PtxFlow.cpp
  PtxSinking.cpp
  PtxTreatment.cpp
  ReportCommand.cpp
  RewriteCommand.cpp
  RunCommand.cpp
  SourceCommand.cpp
  rewrite/Copy.cpp
  rewrite/Effects.cpp
  rewrite/Find.cpp
  rewrite/Parse.cpp
  rewrite/Recognize.cpp
  rewrite/Rewrite.cpp
  rewrite/Tables.cpp
  rewrite/Text.cpp)
add_subdirectory(score)
target_link_libraries(fpsentry PRIVATE
  fpsentry-ast fpsentry-check fpsentry-report ${FPSENTRY_CLANG_LIBRARY} LLVM)
target_compile_definitions(fpsentry PRIVATE
  FPSENTRY_USES_DRIVER
  FPSENTRY_VERSION="${PROJECT_VERSION}"
  FPSENTRY_CLANG="${FPSENTRY_CLANG}"
  FPSENTRY_CUDA_PATH="${FPSENTRY_CUDA_PATH}"
  FPSENTRY_CUDA_MAJOR="${FPSENTRY_CUDA_MAJOR}")
add_dependencies(fpsentry fpsentry-rewritten)

foreach(wrapper fpsentry-clang fpsentry-clang++)
  add_custom_command(TARGET fpsentry POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink
      $<TARGET_FILE_NAME:fpsentry> $<TARGET_FILE_DIR:fpsentry>/${wrapper})
endforeach()
