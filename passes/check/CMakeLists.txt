add_library(fpsentry-check STATIC
  Accumulators.cpp
  Catalogue.cpp
  Cloning.cpp
  ColdRegions.cpp
  ColdSide.cpp
  Conditions.cpp
  Errno.cpp
  Exponents.cpp
  GridTable.cpp
  FoldedSums.cpp
  Guards.cpp
  Hiding.cpp
  InlineTest.cpp
  Lanes.cpp
  Launches.cpp
  Library.cpp
  Liveness.cpp
  Loops.cpp
  Lower.cpp
  Mark.cpp
  Markers.cpp
  NanFilter.cpp
  NanTests.cpp
  Narrowing.cpp
  Offload.cpp
  Operand.cpp
  Operation.cpp
  Operations.cpp
  Parking.cpp
  Recipe.cpp
  Recompute.cpp
  Recurrences.cpp
  Reductions.cpp
  Registers.cpp
  Reordered.cpp
  Repeatable.cpp
  Replay.cpp
  Runs.cpp
  Runtime.cpp
  Selecting.cpp
  SharedCopies.cpp
  ShortRuns.cpp
  Sites.cpp
  Spelling.cpp
  StandIns.cpp
  SumTrees.cpp
  Surroundings.cpp
  Table.cpp
  TrapSetup.cpp
  Watched.cpp
  Widths.cpp)
target_link_libraries(fpsentry-check PUBLIC fpsentry-fusion fpsentry-registers)

fpsentry_embed_bitcode(fpsentry-check DeviceRuntime
  SOURCE ${PROJECT_SOURCE_DIR}/runtime/device/Record.cpp
  FLAGS ${FPSENTRY_DEVICE_RUNTIME_FLAGS})
