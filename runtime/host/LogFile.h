// Gets the log's text into its file. All of the text stays in memory, so what a
// failed open or write left out goes in with the next record that succeeds.
//
// Callers hold the process lock.

#ifndef FPSENTRY_RUNTIME_HOST_LOGFILE_H
#define FPSENTRY_RUNTIME_HOST_LOGFILE_H

#include "runtime/host/Text.h"

namespace fpsentry::host {

class LogFile {
public:
  /// Absolute, and opened anew for each record: the program may change its
  /// directory, or close a descriptor that it does not own and reuse the
  /// number.
  Text Path;
  Text Contents;

  /// Brings the file up to date, and makes it and its folders if they are
  /// missing. Returns zero or an errno.
  int flush();

  /// Takes all but the first \p Size bytes out of the file, until a flush.
  void cutTo(size_t Size);

private:
  int openFile();
  int writeRest();
  int writeRestWithSpareDescriptor();

  size_t Written = 0;
};

} // namespace fpsentry::host

#endif
