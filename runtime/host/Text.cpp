#include "runtime/host/Text.h"

#include "runtime/host/Memory.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

namespace fpsentry::host {

Text &Text::printList(const char *Pattern, va_list Arguments) {
  for (;;) {
    va_list Copy;
    va_copy(Copy, Arguments);
    int Length = vsnprintf(Data + Size, Capacity - Size, Pattern, Copy);
    va_end(Copy);
    size_t Needed = Size + (Length > 0 ? Length : 0);
    if (Needed < Capacity) {
      Size = Needed;
      return *this;
    }
    size_t Room = 2 * Needed + 1;
    Data = static_cast<char *>(memcpy(allocateBytes(Room), data(), Size));
    // A fork by another thread must not see the room before the memory.
    __atomic_store_n(&Capacity, Room, __ATOMIC_RELEASE);
  }
}

Text &Text::print(const char *Pattern, ...) {
  va_list Arguments;
  va_start(Arguments, Pattern);
  printList(Pattern, Arguments);
  va_end(Arguments);
  return *this;
}

Text &Text::clear() {
  Size = 0;
  return *this;
}

static void discardSignal(int Signal) {
  int Error = errno;
  sigset_t One;
  sigemptyset(&One);
  sigaddset(&One, Signal);
  timespec NoTime{};
  sigtimedwait(&One, nullptr, &NoTime);
  errno = Error;
}

bool writeAll(int File, const char *Bytes, size_t Size) {
  sigset_t Pending;
  sigpending(&Pending);
  while (Size != 0) {
    ssize_t Written = TEMP_FAILURE_RETRY(write(File, Bytes, Size));
    if (Written <= 0) {
      int Signal = errno == EPIPE ? SIGPIPE : errno == EFBIG ? SIGXFSZ : 0;
      if (Signal != 0 && sigismember(&Pending, Signal) == 0)
        discardSignal(Signal);
      return false;
    }
    Bytes += Written;
    Size -= Written;
  }
  return true;
}

void warn(const char *Pattern, ...) {
  static Text Line;
  va_list Arguments;
  va_start(Arguments, Pattern);
  Line.clear()
      .print("fpsentry: warning: ")
      .printList(Pattern, Arguments)
      .print("\n");
  va_end(Arguments);
  writeAll(STDERR_FILENO, Line.data(), Line.size());
}

} // namespace fpsentry::host
