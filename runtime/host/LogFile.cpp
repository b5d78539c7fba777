#include "runtime/host/LogFile.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace fpsentry::host {

/// Other processes may be making the same folders, so only the file's creation
/// decides whether that worked.
int LogFile::openFile() {
  int File = open(Path.data(), O_WRONLY | O_CLOEXEC);
  if (File >= 0 || errno != ENOENT)
    return File;
  static Text Folder;
  int FolderError = 0;
  for (const char *Slash = Path.data(); (Slash = strchr(Slash + 1, '/'));) {
    Folder.clear().print("%.*s", static_cast<int>(Slash - Path.data()),
                         Path.data());
    if (mkdir(Folder.data(), 0777) != 0 && errno != EEXIST && FolderError == 0)
      FolderError = errno;
  }
  File = open(Path.data(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (File < 0 && errno == ENOENT && FolderError != 0)
    errno = FolderError;
  return File;
}

int LogFile::writeRest() {
  int File = openFile();
  if (File < 0)
    return errno;
  // The file may have been emptied, or removed and made again.
  off_t Start = lseek(File, 0, SEEK_END);
  if (Start > static_cast<off_t>(Written))
    Start = lseek(File, static_cast<off_t>(Written), SEEK_SET);
  bool IsWritten = Start >= 0 && writeAll(File, Contents.data() + Start,
                                          Contents.size() - Start);
  int Error = IsWritten ? 0 : errno;
  // A network file system may tell of a failed write only now.
  if (close(File) != 0 && Error == 0)
    Error = errno;
  if (Error == 0)
    Written = Contents.size();
  return Error;
}

/// A program that leaks descriptors has none free from then on. A child that
/// shares its memory has a copy of the table, and can close any of them.
int LogFile::writeRestWithSpareDescriptor() {
  alignas(16) static char Stack[64 << 10];
  static int Error;
  Error = EMFILE;
  auto Write = [](void *Self) {
    close(STDIN_FILENO);
    Error = static_cast<LogFile *>(Self)->writeRest();
    return 0;
  };
  // With no signal at its end, it is hidden from the program's own waits.
  pid_t Child =
      clone(Write, Stack + sizeof Stack, CLONE_VM | CLONE_VFORK, this);
  if (Child > 0)
    waitpid(Child, nullptr, __WCLONE);
  return Error;
}

int LogFile::flush() {
  int Error = writeRest();
  return Error == EMFILE ? writeRestWithSpareDescriptor() : Error;
}

void LogFile::cutTo(size_t Size) {
  if (Written > Size && truncate(Path.data(), static_cast<off_t>(Size)) == 0)
    Written = Size;
}

} // namespace fpsentry::host
