// Formats and writes text without streams, whose locks and buffers may be held
// by the code that a signal handler interrupted.

#ifndef FPSENTRY_RUNTIME_HOST_TEXT_H
#define FPSENTRY_RUNTIME_HOST_TEXT_H

#include <stdarg.h>
#include <stddef.h>

namespace fpsentry::host {

/// A string that grows. Its memory is never freed, so one is reused.
class Text {
public:
  __attribute__((format(printf, 2, 3))) Text &print(const char *Pattern, ...);
  __attribute__((format(printf, 2, 0))) Text &printList(const char *Pattern,
                                                        va_list Arguments);
  Text &clear();

  const char *data() const { return Size != 0 ? Data : ""; }
  size_t size() const { return Size; }

private:
  char *Data = nullptr;
  size_t Size = 0, Capacity = 0;
};

/// False, with errno set, if not all was written. Under the process lock, which
/// blocks signals, a failure sends the program no SIGPIPE or SIGXFSZ.
bool writeAll(int File, const char *Bytes, size_t Size);

/// Prints "fpsentry: warning: ..." as a line. Callers hold the process lock.
__attribute__((format(printf, 1, 2))) void warn(const char *Pattern, ...);

} // namespace fpsentry::host

#endif
